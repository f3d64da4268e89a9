// Leaves no room for queued signals, in place of which the kernel sends SIGIO. A SIGIO that it has asked for
// must still arrive, and end a process that does not handle it.
// expect: main;without_room;burn
#include "common.h"

#include <sys/resource.h>

static volatile int calls;

static void on_io(int sig) { calls += sig == SIGIO; }

NOINLINE static void without_room(void) {
  burn(100);
  struct rlimit limit;
  CHECK(getrlimit(RLIMIT_SIGPENDING, &limit) == 0);
  CHECK(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, limit.rlim_max}) == 0);
  burn(100);
  CHECK(setrlimit(RLIMIT_SIGPENDING, &limit) == 0);
}

static void ask_for_sigio(void) {
  int ends[2];
  CHECK(pipe(ends) == 0 && fcntl(ends[0], F_SETOWN, getpid()) == 0 && fcntl(ends[0], F_SETFL, O_ASYNC) == 0);
  CHECK(write(ends[1], "", 1) == 1);
}

int main(void) {
  const pid_t pid = fork();
  if (pid == 0) {
    without_room();
    CHECK(write(STDOUT_FILENO, "o", 1) == 1);
    ask_for_sigio();
    _exit(0);
  }
  int status;
  CHECK(waitpid(pid, &status, 0) == pid && WIFSIGNALED(status) && WTERMSIG(status) == SIGIO);

  CHECK(signal(SIGIO, on_io) == SIG_DFL);
  without_room();
  CHECK(calls == 0);
  ask_for_sigio();
  CHECK(calls == 1 && signal(SIGIO, SIG_IGN) == on_io);
  puts("k");
  return 0;
}
