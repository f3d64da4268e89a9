// Computes for about 4 ms. Run many times, it shows start-up cost and fairness to short processes.
#include "workload.h"

NOINLINE void childwork(long steps) { spin(steps); }

int main(void) {
  childwork(2700000);
  return 0;
}
