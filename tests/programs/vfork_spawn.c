// Starts many short programs with vfork, posix_spawn and system. A vfork child resets its
// signals and calls exec while it still shares the parent's memory and thread-local storage.
// expect: main;after_children;burn
#include "common.h"

#include <spawn.h>

extern char** environ;
static char* args[] = {"true", NULL};
static volatile int handled, atfork_calls;

static void on_usr1(int sig) { handled = sig; }
static void on_fork(void) { atfork_calls++; }

NOINLINE static void run_with_vfork(void) {
  pid_t pid = vfork();
  if (pid == 0) {
    for (int s = 1; s < NSIG; s++) signal(s, SIG_DFL);
    execve("/bin/true", args, environ);
    _exit(127);
  }
  reap(pid);
}

NOINLINE static void after_children(void) {
  burn(300);
  KEEP();
}

int main(void) {
  signal(SIGUSR1, on_usr1);
  pthread_atfork(on_fork, NULL, NULL);
  for (int i = 0; i < 20; i++) {
    pid_t pid;
    CHECK(posix_spawn(&pid, "/bin/true", NULL, NULL, args, environ) == 0);
    reap(pid);
    CHECK(system("exit 7") == 7 << 8);
    run_with_vfork();
    burn(3);
  }
  after_children();
  raise(SIGUSR1);
  CHECK(handled == SIGUSR1);
  if (atfork_calls) FAIL("fork handlers ran %d times without a fork", atfork_calls);
  return ok();
}
