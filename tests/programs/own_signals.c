// Uses the signals a profiler might borrow: a one-shot CPU budget on ITIMER_PROF, and handlers for
// SIGURG, SIGWINCH and all real-time signals. Each handler must run exactly as often as it asks.
// expect: main;budgeted;burn
// expect: main;afterwards;burn
#include "common.h"

#include <sys/time.h>

static volatile sig_atomic_t seen[NSIG];

static void count(int sig) { seen[sig]++; }
static int raised(int s) { return s == SIGURG || s == SIGWINCH || s == SIGVTALRM || s >= SIGRTMIN; }

NOINLINE static void budgeted(void) {
  burn(10);
  KEEP();
}
NOINLINE static void afterwards(void) {
  burn(250);
  KEEP();
}

int main(void) {
  for (int s = 1; s < NSIG; s++)
    if (raised(s) || s == SIGPROF) CHECK(signal(s, count) != SIG_ERR);
  struct itimerval budget = {.it_value = {0, 150000}}, old;
  CHECK(setitimer(ITIMER_PROF, &budget, &old) == 0);
  if (timerisset(&old.it_interval)) FAIL("ITIMER_PROF was already running");
  long long began = cpu_us();
  while (!seen[SIGPROF] && cpu_us() - began < 3000000) budgeted();
  if (cpu_us() - began < 50000) FAIL("a 150 ms budget expired after %lld ms", (cpu_us() - began) / 1000);
  for (int s = 1; s < NSIG; s++)
    if (raised(s)) raise(s);
  afterwards();
  for (int s = 1; s < NSIG; s++)
    if ((raised(s) || s == SIGPROF) && seen[s] != 1) FAIL("%s arrived %d times", strsignal(s), seen[s]);
  return ok();
}
