// Supervises forked workers, adopts orphans, and calls wait until no child is left.
// Any child it did not create is an error, and one that never exits would hang it.
// expect: main;worker;burn
#include "common.h"

#include <sys/prctl.h>

NOINLINE static void worker(void) {
  burn(130);
  KEEP();
}

int main(int argc, char** argv) {
  if (argc > 1) {
    worker();
    return 0;
  }
  pid_t kids[3], pid = waitpid(-1, NULL, WNOHANG | __WALL);
  if (pid != -1) FAIL("there is a child before the first fork (waitpid returned %d)", pid);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  for (int i = 0; i < 3; i++) {
    CHECK((kids[i] = fork()) >= 0);
    if (kids[i]) continue;
    if (i == 2) execl("/proc/self/exe", argv[0], "worker", (char*)NULL);
    worker();
    exit(0);
  }
  for (int i = 0, status; i < 3; i++) {
    CHECK((pid = wait(&status)) > 0);
    if (pid != kids[0] && pid != kids[1] && pid != kids[2]) FAIL("wait returned unknown child %d", pid);
    if (status) FAIL("worker ended with status %#x", status);
  }
  if (waitpid(-1, NULL, WNOHANG | __WALL) != -1) FAIL("an unknown child remains");
  return ok();
}
