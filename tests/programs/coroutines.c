// Switches rapidly between coroutines whose stacks lie outside the thread's own stack,
// each with an inaccessible page just above its top.
// expect: fiber_main;fiber_step;burn
#include "common.h"

#include <ucontext.h>

enum { FIBERS = 8, STACK = 64 << 10 };
static ucontext_t scheduler, fiber[FIBERS];
static long steps[FIBERS];

NOINLINE static void fiber_step(int id) {
  if (++steps[id] % 50 == 0) burn(0.05);
  KEEP();
}

NOINLINE static void fiber_main(int id) {
  for (;;) {
    fiber_step(id);
    swapcontext(&fiber[id], &scheduler);
  }
}

NOINLINE static void prepare(int id) {
  getcontext(&fiber[id]);
  fiber[id].uc_stack = (stack_t){.ss_sp = guarded(STACK), .ss_size = STACK};
  makecontext(&fiber[id], (void (*)(void))fiber_main, 1, id);
}

int main(void) {
  for (int i = 0; i < FIBERS; i++) prepare(i);
  long rounds = 0;
  for (; cpu_us() < 500000; rounds++)
    for (int i = 0; i < FIBERS; i++) swapcontext(&scheduler, &fiber[i]);
  for (int i = 0; i < FIBERS; i++) CHECK(steps[i] == rounds);
  return ok();
}
