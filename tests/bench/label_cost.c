// Prints the CPU nanoseconds that one call of prof_set_label takes, the loop around it included.
#include <stdio.h>

#include "preload/prof.h"
#include "tests/workloads/workload.h"

int main(void) {
  enum { CALLS = 20000000 };
  static const char* const values[] = {"GET /index.html", "POST /orders/new"};
  const long start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
  for (long i = 0; i < CALLS; i++) prof_set_label("request", values[i & 1]);
  printf("%.2f\n", (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start) / CALLS);
  return 0;
}
