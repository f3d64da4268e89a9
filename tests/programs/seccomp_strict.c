// Enters strict seccomp, which allows only read, write, exit and sigreturn. On x86 it also makes reading
// the time-stamp counter a fault, and with it the vDSO's clock_gettime.
// expect: main;before;burn
#include "common.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

NOINLINE static void before(void) {
  burn(60);
  KEEP();
}

int main(void) {
  before();
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) < 0)
    skip_for_machine("strict seccomp is refused under another filter");
  spin(200000000);
  syscall(SYS_exit, write(STDOUT_FILENO, "ok\n", 3) != 3);
}
