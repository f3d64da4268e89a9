// Computes with every signal blocked by a raw system call. That time is missing from the profile, and the
// report says so. It must not appear under the function that lifts the mask.
// expect: main;burn
// forbid: main;unblock
// warning: the sampling signal was blocked
#include "common.h"

#include <sys/syscall.h>

static unsigned long all = ~0UL, before;

NOINLINE static void block(void) {
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, 8);
  KEEP();
}
NOINLINE static void unblock(void) {
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, 8);
  KEEP();
}
NOINLINE static void masked_work(void) {
  burn(300);
  KEEP();
}

int main(void) {
  burn(100);
  block();
  masked_work();
  unblock();
  burn(100);
  return ok();
}
