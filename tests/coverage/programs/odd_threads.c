// Has a thread that libc does not know, one that blocks every signal, a child without the preload, and
// threads too short to be watched. Then it waits for ever.
#include "tests/programs/common.h"

#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

NOINLINE static int raw_sleeper(void* unused) {
  prctl(PR_SET_NAME, "raw-sleeper");
  while (!unused) syscall(SYS_pause);
  return 0;
}

static void* masked(void* unused) {
  const unsigned long all = ~0UL;
  prctl(PR_SET_NAME, "masked");
  burn(20);
  CHECK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, 8) == 0);
  while (!unused) burn(10);
  return unused;
}

static void* nap(void* unused) {
  usleep(1000);
  return unused;
}

int main(void) {
  pid_t pid;
  const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
  CHECK(clone(raw_sleeper, guarded(1 << 16) + (1 << 16), flags, NULL) > 0);
  CHECK(posix_spawn(&pid, "/bin/sleep", NULL, NULL, (char*[]){"sleep", "60", NULL}, (char*[]){NULL}) == 0);
  start_thread(masked, NULL);
  for (int i = 0; i < 300; i++) pthread_join(start_thread(nap, NULL), NULL);
  printf("%d\n", pid);
  fflush(stdout);
  reap(pid);
}
