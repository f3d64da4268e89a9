// Splits each period 50/30/20 between fa, fb and fc, in step with the monotonic clock, which a sampler
// with a fixed period locks onto. Prints each function's name and true CPU seconds.
// usage: periodic_loop PERIOD_US [CPU_SECONDS]
#include <stdio.h>
#include <stdlib.h>

#include "workload.h"

__attribute__((always_inline)) static inline long spin_until(long deadline_ns) {
  long busy_ns = 0;
  long before = clock_ns(CLOCK_MONOTONIC);
  while (before < deadline_ns) {
    spin(1000);
    const long now = clock_ns(CLOCK_MONOTONIC);
    // A longer gap is time off the CPU. Reading the CPU clock instead would add system calls to the loop.
    if (now - before < 200000) busy_ns += now - before;
    before = now;
  }
  return busy_ns;
}

NOINLINE long fa(long deadline_ns) { return spin_until(deadline_ns); }
NOINLINE long fb(long deadline_ns) { return spin_until(deadline_ns); }
NOINLINE long fc(long deadline_ns) { return spin_until(deadline_ns); }

int main(int argc, char** argv) {
  const long period = argc > 1 ? strtol(argv[1], NULL, 10) * 1000 : 0;
  const double seconds = argc > 2 ? strtod(argv[2], NULL) : 2;
  if (period <= 0) {
    fputs("usage: periodic_loop PERIOD_US [CPU_SECONDS]\n", stderr);
    return 2;
  }
  long a = 0, b = 0, c = 0;
  for (long start = clock_ns(CLOCK_MONOTONIC); to_seconds(a + b + c) < seconds; start += period) {
    a += fa(start + period / 2);
    b += fb(start + period * 8 / 10);
    c += fc(start + period);
  }
  printf("fa %.9f\nfb %.9f\nfc %.9f\n", to_seconds(a), to_seconds(b), to_seconds(c));
  return 0;
}
