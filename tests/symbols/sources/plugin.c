// A library that keeps a CPU busy in a function that it does not export.
#include <time.h>

__attribute__((noinline)) static void SPIN(void) {
  const clock_t end = clock() + CLOCKS_PER_SEC / 8;
  while (clock() < end) {
    for (volatile int i = 0; i < 100000; ++i) continue;
  }
}

int work(void) {
  SPIN();
  return 0;
}
