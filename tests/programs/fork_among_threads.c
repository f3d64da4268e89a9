// Forks from a second thread while others start, end and change signal actions, so the child inherits
// whatever they held at that instant. Meanwhile setgid makes the C library signal every thread.
// expect: forker;child_work;burn
#include "common.h"

static _Atomic int finished;

static void* brief(void* arg) {
  signal(SIGURG, SIG_DFL);
  return arg;
}

static void* churner(void* arg) {
  while (!finished) {
    pthread_join(start_thread(brief, NULL), NULL);
    CHECK(setgid(getgid()) == 0);
    usleep(100);
  }
  return arg;
}

NOINLINE static void child_work(void) {
  pthread_join(start_thread(brief, NULL), NULL);
  burn(6);
  KEEP();
}

NOINLINE static void* forker(void* arg) {
  for (int i = 0; i < 20; i++) {
    const pid_t pid = fork();
    if (pid == 0) {
      child_work();
      _exit(0);
    }
    reap(pid);
  }
  finished = 1;
  return arg;
}

int main(void) {
  pthread_t churning = start_thread(churner, NULL);
  pthread_join(start_thread(forker, NULL), NULL);
  pthread_join(churning, NULL);
  return ok();
}
