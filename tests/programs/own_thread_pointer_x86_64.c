// Runs guest code with a thread pointer of its own, as emulators and library operating systems do:
// the FS base points at a one-page control block while the guest computes, and is put back after.
// expect: main;guest
// expect: main;host_work;burn
#include "common.h"

#include <asm/prctl.h>
#include <sys/syscall.h>

static inline long arch(long what, void* address) {
  long result = SYS_arch_prctl;
  __asm__ volatile("syscall" : "+a"(result) : "D"(what), "S"(address) : "rcx", "r11", "memory");
  return result;
}

NOINLINE static void guest(void) { spin(300000000); }
NOINLINE static void host_work(void) {
  burn(100);
  KEEP();
}

int main(void) {
  void *host, **block = (void**)guarded(4096);
  block[0] = block;
  CHECK(arch(ARCH_GET_FS, &host) == 0);
  long entered = arch(ARCH_SET_FS, block);
  guest();
  arch(ARCH_SET_FS, host);
  CHECK(entered == 0);
  host_work();
  return ok();
}
