// Spends its time in PLT stubs, in the vDSO and in function prologues and epilogues.
// These have unusual unwind rules or no file on disk, yet every sample belongs under main.
// flags: -fno-builtin -Wl,-z,lazy
// expect: main;read_clock
// expect: main;call_stubs
// expect: main;call_short;short_function
#include "common.h"

NOINLINE static void read_clock(void) {
  struct timespec t;
  for (int i = 0; i < 20000; i++) clock_gettime(CLOCK_MONOTONIC, &t);
  KEEP();
}

NOINLINE static void call_stubs(void) {
  for (int i = 0; i < 200000; i++) {
    long v = labs(i);
    USE(v);
  }
}

// The variable-length array needs a frame pointer, saved on entry and restored on exit.
NOINLINE static void short_function(int n) {
  char buf[n];
  USE(buf);
}

NOINLINE static void call_short(int n) {
  char buf[n];
  for (int i = 0; i < 200000; i++) short_function(n);
  USE(buf);
}

int main(void) {
  while (cpu_us() < 200000) read_clock();
  while (cpu_us() < 400000) call_stubs();
  while (cpu_us() < 600000) call_short(24);
  return ok();
}
