#include <stdio.h>

static long total;

static long twice(long value) { return 2 * value; }

static void step(int round) {
  for (long i = 0; i < 20000000; i++) total += twice(i) % 3 + round;
}

int main(void) {
  for (int round = 0; round < 3; round++) step(round);
  printf("total %ld\n", total);
  return 0;
}
