// Confines itself to the few system calls it needs before it computes;
// any other call made on its thread kills the process.
// expect: main;confined;burn
#include "common.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define ALLOW(nr) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, nr, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

NOINLINE static void confined(void) {
  burn(400);
  KEEP();
}

int main(void) {
  struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                ALLOW(SYS_write),
                                ALLOW(SYS_writev),
                                ALLOW(SYS_clock_gettime),
                                ALLOW(SYS_rt_sigreturn),
                                ALLOW(SYS_exit_group),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
  struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  static char buffer[256];
  setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
  confined();
  return ok();
}
