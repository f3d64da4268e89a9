// Serves 3,000 requests, each under a label value of its own, for 20 tenants. request=r1234 is by far the
// slowest.
#include <stdio.h>

#include "../../preload/prof.h"
#include "workload.h"

NOINLINE void serve(long ns) {
  const long end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ns;
  while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end) spin(20000);
}

int main(void) {
  for (int request = 0; request < 3000; request++) {
    char value[16];
    snprintf(value, sizeof value, "r%d", request);
    prof_set_label("request", value);
    snprintf(value, sizeof value, "t%d", request % 20);
    prof_set_label("tenant", value);
    serve(request == 1234 ? 100000000 : 250000);
  }
}
