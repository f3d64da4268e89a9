// Samples itself, as Go's and Ruby's profilers do. Its signal comes due on the same tick as a profiler's
// timer.
#include "tests/programs/common.h"

static volatile int ticks;

static void on_tick(int sig) { ticks += sig == SIGPROF; }

NOINLINE static void work(void) {
  while (ticks < 100) continue;
}

int main(void) {
  CHECK(signal(SIGPROF, on_tick) != SIG_ERR);
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
  event._sigev_un._tid = gettid();
  timer_t timer;
  CHECK(timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0);
  const struct timespec millisecond = {0, 1000000};
  CHECK(timer_settime(timer, 0, &(struct itimerspec){millisecond, millisecond}, NULL) == 0);
  work();
  return ok();
}
