// Kills busy forked workers with SIGKILL at arbitrary points, so whatever they were
// writing to shared memory stays half written. The parent then goes on computing.
// expect: main;doomed;burn
// expect: main;afterwards;burn
#include "common.h"

NOINLINE static void doomed(int ready) {
  burn(10);
  CHECK(write(ready, "", 1) == 1);
  burn(5000);
  KEEP();
}

NOINLINE static void afterwards(void) {
  burn(200);
  KEEP();
}

int main(void) {
  int ready[2], status;
  char byte;
  CHECK(pipe(ready) == 0);
  for (int i = 0; i < 25; i++) {
    pid_t pid = fork();
    CHECK(pid >= 0);
    if (pid == 0) {
      doomed(ready[1]);
      _exit(1);
    }
    CHECK(read(ready[0], &byte, 1) == 1);
    burn(0.16 * i);
    kill(pid, SIGKILL);
    CHECK(waitpid(pid, &status, 0) == pid);
    if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL) FAIL("worker ended with status %#x", status);
  }
  afterwards();
  return ok();
}
