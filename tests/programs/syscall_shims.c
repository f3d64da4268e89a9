// Loads a library whose own setns, kill and others are written with syscall, as code for an old libc is. A
// wrapper of syscall that hands such a call to the next setns would come back to itself for ever.
// plugins: 1
// expect: main;burn
#include "common.h"

#include <sched.h>
#include <sys/syscall.h>

#ifdef PLUGIN
int setns(int fd, int types) { return (int)syscall(SYS_setns, fd, types); }
int unshare(int flags) { return (int)syscall(SYS_unshare, flags); }
int kill(pid_t pid, int sig) { return (int)syscall(SYS_kill, pid, sig); }
int mlockall(int flags) { return (int)syscall(SYS_mlockall, flags); }
int execve(const char* path, char* const arguments[], char* const environment[]) {
  return (int)syscall(SYS_execve, path, arguments, environment);
}
#else
int main(int argc, char** argv) {
  if (argc > 1) {
    // The library has to come after the profiler's and before libc.
    char preloads[8192];
    snprintf(preloads, sizeof preloads, "%s %s", getenv("LD_PRELOAD") ? getenv("LD_PRELOAD") : "", argv[1]);
    CHECK(setenv("LD_PRELOAD", preloads, 1) == 0);
    CHECK(execl(argv[0], argv[0], (char*)NULL) == 0);
  }
  CHECK(setns(-1, 0) == -1 && syscall(SYS_setns, -1, 0) == -1);
  CHECK(unshare(-1) == -1 && kill(getpid(), 0) == 0 && mlockall(0) == -1);
  CHECK(execve("/nonexistent", argv, environ) == -1 && errno == ENOENT);
  burn(60);
  return ok();
}
#endif
