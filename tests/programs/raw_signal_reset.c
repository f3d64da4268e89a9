// Resets every signal with a raw system call, as launchers do, including those that libc keeps for itself.
// Their default action is to end the process.
// expect: main;burn
#include "common.h"

#include <sys/syscall.h>

int main(void) {
  for (int sig = 1; sig < NSIG; sig++) {
    unsigned long by_default[4] = {0}, now[4];
    if (sig == SIGKILL || sig == SIGSTOP) continue;
    CHECK(syscall(SYS_rt_sigaction, sig, by_default, NULL, 8) == 0);
    CHECK(syscall(SYS_rt_sigaction, sig, NULL, now, 8) == 0 && now[0] == (unsigned long)SIG_DFL);
  }
  burn(100);

  // Sent on purpose, those that a profiler may handle still have their default action.
  const int signals[] = {32, SIGIO};
  for (int i = 0; i < 2; i++) {
    const pid_t pid = fork();
    if (pid == 0) _exit(kill(getpid(), signals[i]));
    int status;
    CHECK(waitpid(pid, &status, 0) == pid && WIFSIGNALED(status) && WTERMSIG(status) == signals[i]);
  }
  return ok();
}
