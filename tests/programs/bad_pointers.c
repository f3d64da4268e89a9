// Passes unmapped pointers to calls that libc hands straight to the kernel, as conformance tests do. Each
// gives EFAULT. Each runs in a child.
// expect: main;burn
#include "common.h"

#include <spawn.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>

static int attempt(int which, void* bad) {
  char *arguments[] = {"true", NULL}, *environment[] = {bad, NULL};
  struct timespec no_time = {0};
  struct epoll_event event;
  sigset_t usr1 = {0};
  sigaddset(&usr1, SIGUSR1);
  switch (which) {
    case 0:
      return sigaltstack(bad, NULL);
    case 1:
      return sigaltstack(NULL, bad);
    case 2:
      return sigsuspend(bad);
    case 3:
      return ppoll(NULL, 0, &no_time, bad);
    case 4:
      return pselect(0, NULL, NULL, NULL, &no_time, bad);
    case 5:
      return epoll_pwait(epoll_create(1), &event, 1, 0, bad);
    case 6:
      return sigprocmask(SIG_BLOCK, NULL, bad);
    case 7:
      return sigprocmask(SIG_BLOCK, &usr1, NULL), raise(SIGUSR1), sigtimedwait(&usr1, bad, &no_time);
    case 8:
      return execve("/bin/true", arguments, bad);
    case 9:
      return execveat(AT_FDCWD, bad, arguments, environ, 0);
    case 10:
      return (errno = posix_spawn(NULL, "/bin/true", NULL, NULL, arguments, bad)) ? -1 : 0;
    case 11:
      return (int)syscall(SYS_rt_sigaction, 32, bad, NULL, 8);
    case 12:
      return (int)syscall(SYS_rt_sigaction, 32, NULL, bad, 8);
    case 13:
      return (int)syscall(SYS_sigaltstack, bad, NULL);
    default:
      return execve("/bin/true", arguments, environment);
  }
}

int main(void) {
  int failures = 0, status;
  for (int which = 0; which < 15; which++) {
    pid_t pid = fork();
    if (pid == 0) _exit(attempt(which, guarded(4096) - 4096) != -1 || errno != EFAULT);
    CHECK(waitpid(pid, &status, 0) == pid);
    failures += status != 0;
  }
  if (failures) FAIL("%d of 15 calls did not give EFAULT", failures);
  burn(60);
  return ok();
}
