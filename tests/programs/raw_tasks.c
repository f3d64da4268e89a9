// Starts a thread and a process with inline system calls, and has a thread of its own block every signal
// until it ends. None can be sampled, and the report names each.
// expect: main;burn
// warning: (raw-thread) of raw_tasks: the thread was started
// warning: (raw-process) of raw_tasks: the process was started by a raw system call
// warning: (masked) of raw_tasks: the sampling signal was blocked
#include "common.h"

#include <sched.h>
#include <sys/prctl.h>
#include "raw_call.h"

static volatile int finished;

static void work_as(const char* name) {
  prctl(PR_SET_NAME, name);
  burn(400);
  usleep(200000);
}

static int raw_thread(void* unused) {
  work_as("raw-thread");
  return (finished = 1) && unused;
}

static void* masked(void* unused) {
  const unsigned long all = ~0UL;
  CHECK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, 8) == 0);
  work_as("masked");
  return unused;
}

int main(void) {
  const long pid = raw_call(SYS_clone, SIGCHLD, 0, 0);
  if (pid == 0) work_as("raw-process"), _exit(0);
  const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
  CHECK(clone(raw_thread, guarded(1 << 16) + (1 << 16), flags, NULL) > 0);
  pthread_join(start_thread(masked, NULL), NULL);
  while (!finished) usleep(1000);
  reap((pid_t)pid);
  burn(60);
  return ok();
}
