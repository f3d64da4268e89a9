// Spends a third of a second of CPU time in one function, which leaks a block too large for a heap profile to
// miss.
#include <stdlib.h>
#include <time.h>

static volatile unsigned long sink;
static void* volatile block;

__attribute__((noinline)) static void busy_work(void) {
  block = malloc(16 << 20);
  while (clock() < CLOCKS_PER_SEC / 3) {
    for (unsigned long step = 0; step < 1000000; ++step) sink += step;
  }
}

int main(void) {
  busy_work();
  return 0;
}
