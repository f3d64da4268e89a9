// Has libc use the signals that it keeps for itself, on busy threads: it cancels them, at once or in a wait,
// and changes their ids. libc installs its handlers at the first use, which for ids is a thread of its own
// for aio.
// expect: clean_up;burn
// expect: main;after_aio;burn
// expect: main;after_cancel;burn
// expect: main;after_own_cancel;burn
#include "common.h"

#include <aio.h>

static volatile int cleanups, running;

NOINLINE static void clean_up(void* unused) {
#ifndef __GLIBC__  // musl leaves its signal blocked in a cancelled thread, until the mask is next set
  static const sigset_t empty;
  CHECK(pthread_sigmask(SIG_SETMASK, &empty, NULL) == 0);
#endif
  burn(5);
  cleanups += unused == NULL;
}

static void* victim(void* how) {
  pthread_cleanup_push(clean_up, NULL);
  if (how != (void*)0) pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  running = 1;
  while (how == (void*)0) pause();
  if (how == (void*)2) pthread_cancel(pthread_self());
  for (;;) spin(1000);
  pthread_cleanup_pop(0);
  return NULL;
}

static void cancel(void* how) {
  running = 0;
  const pthread_t thread = start_thread(victim, how);
  while (!running) sched_yield();
  if (how != (void*)2) CHECK(setegid(getegid()) == 0 && usleep(3000) == 0 && pthread_cancel(thread) == 0);
  void* result;
  CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
}

NOINLINE static void after_aio(void) {
  burn(60);
  KEEP();
}
NOINLINE static void after_cancel(void) {
  burn(60);
  KEEP();
}
NOINLINE static void after_own_cancel(void) {
  burn(60);
  KEEP();
}

int main(void) {
  const pid_t pid = fork();
  if (pid == 0) {
    cancel((void*)2);
    after_own_cancel();
    _exit(0);
  }
  reap(pid);

  char byte;
  struct aiocb request = {.aio_fildes = open("/dev/zero", O_RDONLY), .aio_buf = &byte, .aio_nbytes = 1};
  CHECK(aio_read(&request) == 0 && aio_suspend((const struct aiocb*[]){&request}, 1, NULL) == 0);
  after_aio();
  for (long i = 0; i < 20; i++) cancel(i % 2 ? (void*)1 : NULL);
  CHECK(cleanups == 20);
  after_cancel();
  return ok();
}
