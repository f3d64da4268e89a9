// musl runs all of a timer's notifications on one thread, which takes signal 32, and runs the thread's
// destructors after each. Making the timer resets that signal to its default action.
// expect: first_call;burn
// expect: last_call;burn
// expect: main;burn
#include "tests/programs/common.h"

#include <semaphore.h>

enum { CALLS = 5 };
static sem_t done;
static int calls;

NOINLINE static void first_call(void) {
  burn(40);
  KEEP();
}
NOINLINE static void last_call(void) {
  burn(41);
  KEEP();
}

static void notify(union sigval unused) {
  (void)unused;
  if (++calls == 1) first_call();
  if (calls == CALLS) last_call();
  sem_post(&done);
}

int main(void) {
  timer_t timer;
  struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = notify};
  CHECK(sem_init(&done, 0, 0) == 0 && timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  for (int i = 0; i < CALLS; i++) {
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1000}}, NULL) == 0);
    CHECK(sem_wait(&done) == 0);
    burn(10);
  }
  CHECK(calls == CALLS && timer_delete(timer) == 0);
  return ok();
}
