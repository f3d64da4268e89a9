// Runs 600 threads, each shorter than a sampling period, that end by returning, by pthread_exit or
// by cancellation. Their destructors must run, and no kernel timers may pile up behind them.
// expect: short_task;burn
#include "common.h"

#include <atomic>

static std::atomic<int> cleaned;
struct Cleanup {
  ~Cleanup() { cleaned++; }
};

extern "C" NOINLINE void* short_task(void* arg) {
  Cleanup cleanup;
  burn(0.7);
  if ((long)arg % 3 == 1) pthread_exit(arg);
  if ((long)arg % 3 == 2)
    for (;;) pause();
  return arg;
}

int main() {
  for (long i = 0; i < 600; i++) {
    void* result;
    pthread_t t = start_thread(short_task, (void*)i);
    if (i % 3 == 2) pthread_cancel(t);
    pthread_join(t, &result);
    if (result != (i % 3 == 2 ? PTHREAD_CANCELED : (void*)i)) FAIL("thread %ld returned %p", i, result);
  }
  if (cleaned != 600) FAIL("%d of 600 destructors ran", cleaned.load());
  int timers = 0;
  if (FILE* f = fopen("/proc/self/timers", "r"))
    for (char line[200]; fgets(line, sizeof line, f);) timers += !strncmp(line, "ID:", 3);
  if (timers > 50) FAIL("%d timers exist after all threads ended", timers);
  return ok();
}
