// What compilers and linkers make of ordinary code: lazy PLT calls, the vDSO, a signal handler, callbacks,
// tail calls, jump tables, frames of variable size or alignment, and a call that never returns.
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "target.h"

static volatile int counter = 3;

NOINLINE static int leaf(int value) { return value * counter + 1; }
NOINLINE static int tail_call(int value) { return leaf(value + counter); }

NOINLINE static int recurse(int depth) {
  if (depth == 0) return tail_call(depth);
  const int inner = recurse(depth - 1);
  KEEP();
  return inner + leaf(depth);
}

NOINLINE static int choose(int which) {
  switch (which) {
    case 0:
      return leaf(1) + 2;
    case 1:
      return leaf(which) * leaf(5);
    case 2:
      return tail_call(7) - which;
    case 3:
      return recurse(1) ^ 9;
    case 4:
      return counter;
    case 5:
      return leaf(counter) << 2;
    default:
      return 0;
  }
}

// The array is left unwritten, and so holds the frames of earlier calls.
NOINLINE static void variable_frame(int size) {
  char array[size];
  USE(array);
  counter += leaf(size) & 1;
  USE(array);
}

NOINLINE static void deeper_variable_frame(void) {
  variable_frame(counter * 8);
  KEEP();
}

NOINLINE static void realigned_frame(int size) {
  _Alignas(64) char aligned[64];
  char array[size];
  USE(aligned);
  USE(array);
  counter += leaf(size) & 1;
  USE(array);
}

static int compare(const void* left, const void* right) {
  return leaf(*(const int*)left) - leaf(*(const int*)right);
}

static void on_signal(int number) {
  counter += recurse(number & 1) & 1;
  KEEP();
}

NOINLINE _Noreturn static void finish(void) { exit(0); }

int main(void) {
  for (int which = 0; which < 6; which++) counter += choose(which) & 1;
  recurse(12);
  deeper_variable_frame();
  variable_frame(counter * 100);
  realigned_frame(counter * 10);
  // clock_gettime starts again after each tick, so a slow stepper would never see it return.
  struct timespec resolution;
  clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
  int numbers[] = {3, 1, 2};
  qsort(numbers, 3, sizeof *numbers, compare);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
  kill(getpid(), SIGUSR1);
  finish();
}
