#pragma once

#include <time.h>

// Keeps a function as a frame of its own, under its own name.
#ifdef __clang__
#define NOINLINE __attribute__((noinline))
#else
#define NOINLINE __attribute__((noipa))
#endif

// Arithmetic that the compiler cannot shorten, done in the caller's own frame.
__attribute__((always_inline)) static inline void spin(long steps) {
  unsigned long state = 1;
  while (steps--) {
    state = state * 6364136223846793005UL + 1;
    __asm__ volatile("" : "+r"(state));
  }
}

static inline long clock_ns(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1000000000L + time.tv_nsec;
}

static inline double to_seconds(long ns) { return (double)ns / 1e9; }
