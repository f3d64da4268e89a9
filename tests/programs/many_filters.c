// Adds filters after it has run for a while. A sample that comes while one is being installed may not read
// the clock, and the next one may again.
// expect: main;burn
#include "common.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

int main(void) {
  // A long filter takes the kernel long to check.
  enum { RULES = 1000, FILTERS = 8, CHILDREN = 6 };
  static struct sock_filter rules[RULES];
  for (int i = 0; i < RULES; i++) rules[i] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  for (int child = 0; child < CHILDREN; child++) {
    const pid_t pid = fork();
    if (pid == 0) {
      for (int i = 0; i < FILTERS; i++) {
        burn(5);
        CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){RULES, rules}) == 0);
      }
      exit(0);
    }
    int status = -1;
    CHECK(waitpid(pid, &status, 0) == pid && status == 0);
  }
  return ok();
}
