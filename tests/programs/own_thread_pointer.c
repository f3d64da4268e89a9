// Runs guest code with a thread pointer of its own, as emulators and library operating systems do:
// the thread pointer points at a one-page control block while the guest computes, and is put back after.
// expect: main;guest
// expect: main;host_work;burn
#include "common.h"

#include "raw_call.h"

// Gives the previous one.
static inline void* exchange_thread_pointer(void* pointer) {
  void* previous = NULL;
#if defined(__x86_64__)
  enum { SET_FS = 0x1002, GET_FS = 0x1003 };
  raw_call(SYS_arch_prctl, GET_FS, (long)&previous, 0);
  raw_call(SYS_arch_prctl, SET_FS, (long)pointer, 0);
#else
  __asm__ volatile("mrs %0, tpidr_el0\n msr tpidr_el0, %1" : "=&r"(previous) : "r"(pointer) : "memory");
#endif
  return previous;
}

NOINLINE static void guest(void) { spin(300000000); }
NOINLINE static void host_work(void) {
  burn(100);
  KEEP();
}

int main(void) {
  void** block = (void**)guarded(4096);
  block[0] = block;
  void* host = exchange_thread_pointer(block);
  guest();
  CHECK(exchange_thread_pointer(host) == block);
  host_work();
  return ok();
}
