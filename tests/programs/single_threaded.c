// Makes the unshare calls of a sandbox launcher, which the kernel refuses
// with EINVAL unless the process has exactly one thread.
// expect: main;inside;burn
#include "common.h"

#include <sched.h>
#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#else
#define __libc_single_threaded 1
#endif

NOINLINE static void inside(void) {
  burn(300);
  KEEP();
}

int main(void) {
  burn(100);
  // This form changes nothing and needs no privilege; it only applies the one-thread rule.
  if (unshare(CLONE_THREAD) < 0 && errno == EINVAL) FAIL("unshare: the process has more than one thread");
  if (!__libc_single_threaded) FAIL("the C library has seen a second thread");
  unshare(CLONE_NEWUSER);  // optional: many systems do not allow it
  inside();
  return ok();
}
