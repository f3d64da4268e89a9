// Changes directory, gives up root if it has it, becomes non-dumpable and forbids itself new
// descriptors, as a hardened server does. Only then does it start a thread and a worker process.
// expect: thread_work;burn
// expect: main;process_work;burn
#include "common.h"

#include <sys/prctl.h>
#include <sys/resource.h>

NOINLINE static void* thread_work(void* arg) {
  burn(200);
  KEEP();
  return arg;
}
NOINLINE static void process_work(void) {
  burn(200);
  KEEP();
}

int main(void) {
  struct rlimit none = {0, 0};
  CHECK(chdir("/") == 0);
  if (geteuid() == 0 && setgid(65534) == 0) CHECK(setuid(65534) == 0);
  CHECK(prctl(PR_SET_DUMPABLE, 0) == 0 && setrlimit(RLIMIT_NOFILE, &none) == 0);
  pthread_join(start_thread(thread_work, NULL), NULL);
  pid_t pid = fork();
  if (pid == 0) {
    process_work();
    _exit(0);
  }
  reap(pid);
  if (prctl(PR_GET_DUMPABLE) != 0) FAIL("the process became dumpable again");
  return ok();
}
