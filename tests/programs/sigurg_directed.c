// Directs SIGURG at a busy thread, and waits for each to be handled before it sends the next. The kernel
// merges equal pending signals, so one that meets a profiler's must not vanish.
// expect: receiver;burn
#include "common.h"

#include <semaphore.h>

static sem_t handled;
static volatile int done;

static void on_urgent(int sig) { CHECK(sig == SIGURG && sem_post(&handled) == 0); }

NOINLINE static void* receiver(void* arg) {
  while (cpu_us() < 400000) burn(1);
  done = 1;
  for (;;) pause();
  return arg;
}

int main(void) {
  CHECK(sem_init(&handled, 0, 0) == 0);
  handle(SIGURG, on_urgent, 0);
  pthread_t thread = start_thread(receiver, NULL);
  for (long sent = 1; !done; sent++) {
    const struct timespec deadline = {time(NULL) + 30, 0};
    CHECK(pthread_kill(thread, SIGURG) == 0);
    if (sem_timedwait(&handled, &deadline) != 0) FAIL("signal %ld never arrived", sent);
    // On one CPU, the next signal could always be there before the handler has returned.
    if (sent % 64 == 0) usleep(100);
  }
  usleep(20000);
  if (sem_trywait(&handled) == 0) FAIL("a signal arrived twice");
  return ok();
}
