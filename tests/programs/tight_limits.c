// Starts a thread, a process and a new image under each resource limit that leaves nothing for a profiler:
// no timers, no file size, one spare descriptor, no locked memory, no more processes, little address space.
// expect: main;afterwards;burn
#include "common.h"

#include <sys/resource.h>

static void* work(void* arg) {
  burn(6);
  return arg;
}

static void run_under(int resource, rlim_t limit, char* name) {
  pid_t pid = fork();
  if (pid == 0) {
    CHECK(setrlimit(resource, &(struct rlimit){limit, limit}) == 0);
    if (resource != RLIMIT_NPROC) {
      pthread_join(start_thread(work, NULL), NULL);
      if ((pid = fork()) == 0) exit(work(NULL) != NULL);
      reap(pid);
    }
    execl("/proc/self/exe", name, "work", (char*)NULL);
    _exit(127);
  }
  int status;
  CHECK(waitpid(pid, &status, 0) == pid);
  if (status) FAIL("under limit %d the child ended with status %#x", resource, status);
}

NOINLINE static void afterwards(void) {
  burn(60);
  KEEP();
}

int main(int argc, char** argv) {
  if (argc > 1) return work(malloc(64 << 20)) == NULL;
  run_under(RLIMIT_SIGPENDING, 0, argv[0]);
  run_under(RLIMIT_FSIZE, 0, argv[0]);
  run_under(RLIMIT_NOFILE, 4, argv[0]);
  run_under(RLIMIT_MEMLOCK, 0, argv[0]);
  run_under(RLIMIT_NPROC, 0, argv[0]);
  run_under(RLIMIT_AS, 128 << 20, argv[0]);
  afterwards();
  return ok();
}
