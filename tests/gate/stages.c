// A short program of four stages that strain a CPU in different ways, for comparing builds. Each macro
// gives a stage's work in percent. The argument scales all of it: 100 is about 40 ms.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef PARSE
#define PARSE 100
#endif
#ifndef LOOKUP
#define LOOKUP 100
#endif
#ifndef SCORE
#define SCORE 100
#endif
#ifndef RENDER
#define RENDER 100
#endif

enum { kRounds = 4, kTableSize = 1 << 16 };

static uint32_t table[kTableSize];

static inline uint64_t next_random(uint64_t x) { return x * 6364136223846793005U + 1442695040888963407U; }

// Branches that cannot be predicted.
__attribute__((noinline)) static uint64_t parse(uint64_t x, long steps) {
  volatile uint64_t tokens = 0;
  for (long i = 0; i < steps; i++) {
    x = next_random(x);
    if (x >> 63) tokens += x;
  }
  return x + tokens;
}

// Loads that wait for the cache.
__attribute__((noinline)) static uint64_t lookup(uint64_t x, long steps) {
  for (long i = 0; i < steps; i++) x = next_random(x) + table[x >> 48]++;
  return x;
}

// One chain of floating-point operations.
__attribute__((noinline)) static uint64_t score(uint64_t x, long steps) {
  double value = (double)(x % 1000);
  for (long i = 0; i < steps; i++) value = value * 0.999 + 1.5;
  return x + (uint64_t)value;
}

// Independent integer work, which suffers most from a busy sibling thread.
__attribute__((noinline)) static uint64_t render(uint64_t x, long steps) {
  uint64_t y = x + 1;
  uint64_t z = x + 2;
  for (long i = 0; i < steps; i++) {
    x ^= (x << 7) + y;
    y += (y >> 3) ^ (uint64_t)i;
    z = next_random(z);
  }
  return x + y + z;
}

int main(int argc, char** argv) {
  const long scale = argc > 1 ? strtol(argv[1], NULL, 10) : 100;
  uint64_t x = 1;
  for (int round = 0; round < kRounds; round++) {
    x = parse(x, scale * PARSE * 70);
    x = lookup(x, scale * LOOKUP * 30);
    x = score(x, scale * SCORE * 130);
    x = render(x, scale * RENDER * 170);
  }
  printf("%llu\n", (unsigned long long)x);
  return 0;
}
