// Works in an inlined function, for the milliseconds of CPU time that its argument gives, under a label and a
// span.
#include <stdlib.h>
#include <time.h>

#include "../../../preload/prof.h"

static inline __attribute__((always_inline)) void inner(void) {
  for (long i = 0; i < 100000; i++) __asm__ volatile("" : "+r"(i));
}

static __attribute__((noinline)) void outer(long milliseconds) {
  while (clock() < milliseconds * (CLOCKS_PER_SEC / 1000)) inner();
}

int main(int count, char** arguments) {
  prof_set_label("phase", "work");
  prof_begin_span("all");
  outer(count > 1 ? atol(arguments[1]) : 50);
  prof_end_span();
  return 0;
}
