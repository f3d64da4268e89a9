// Spends a third of a second of CPU time in one function.
#include <time.h>

static volatile unsigned long sink;

__attribute__((noinline)) static void busy_work(void) {
  while (clock() < CLOCKS_PER_SEC / 3) {
    for (unsigned long step = 0; step < 1000000; ++step) sink += step;
  }
}

int main(void) {
  busy_work();
  return 0;
}
