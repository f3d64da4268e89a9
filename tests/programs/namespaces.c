// Builds a container: new user, process, network and mount namespaces, and an empty root. Its first process
// has pid 1 and can reach neither /proc nor any socket outside.
// expect: main;contained;burn
#include "common.h"

#include <sched.h>
#include <sys/stat.h>

NOINLINE static void contained(void) {
  burn(100);
  KEEP();
}

static void* worker(void* arg) {
  burn(20);
  return arg;
}

int main(void) {
  CHECK(mkdir("empty", 0755) == 0 || errno == EEXIST);
  if (unshare(CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWNS) < 0 || chroot("empty") < 0) {
    skip_for_machine("user namespaces are forbidden");
  }
  const pid_t pid = fork();
  if (pid == 0) {
    CHECK(getpid() == 1);
    contained();
    exit(pthread_join(start_thread(worker, NULL), NULL));
  }
  reap(pid);
  return ok();
}
