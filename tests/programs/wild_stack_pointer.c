// Uses the stack pointer as a spare register, as some assembly codecs do. Its values are null, unmapped,
// not canonical, and just below the thread's real stack.
// expect: main;afterwards;burn
#include "common.h"

#include <stdint.h>

NOINLINE static void spin_with_stack_pointer(uintptr_t value) {
  long steps = 40000000;
#if defined(__x86_64__)
  __asm__ volatile("xchg %%rsp,%0\n1: dec %1\njnz 1b\nxchg %%rsp,%0" : "+r"(value), "+r"(steps));
#else
  __asm__ volatile("mov x9,sp\nmov sp,%0\n1: subs %1,%1,#1\nb.ne 1b\nmov sp,x9"
                   : "+r"(value), "+r"(steps)
                   :
                   : "x9", "cc");
#endif
}

NOINLINE static void afterwards(void) {
  burn(60);
  KEEP();
}

int main(void) {
  const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
  const uintptr_t values[] = {
      0, 8, (uintptr_t)guarded(1) - 64, 0x8000000000000000, UINTPTR_MAX, here - (4 << 20)};
  for (size_t i = 0; i < sizeof values / sizeof *values; i++) spin_with_stack_pointer(values[i]);
  afterwards();
  return ok();
}
