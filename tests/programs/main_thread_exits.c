// Ends its main thread with pthread_exit, which empties /proc/PID/maps, and only then loads a library in
// the thread that is left, and runs a coroutine there. The process ends when that thread returns.
// plugins: 1
// expect: survivor;late_work;burn
// expect: late_fiber;burn
#include "common.h"

#ifdef PLUGIN
NOINLINE void late_work(void) {
  burn(120);
  KEEP();
}
#else
#include <ucontext.h>

enum { STACK = 64 << 10 };
static pthread_t main_thread;

NOINLINE static void late_fiber(void) {
  burn(80);
  KEEP();
}

static void run_fiber(void) {
#ifndef __GLIBC__
  late_fiber();  // musl has no makecontext
#else
  ucontext_t here, fiber;
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = guarded(STACK), .ss_size = STACK};
  fiber.uc_link = &here;
  makecontext(&fiber, late_fiber, 0);
  CHECK(swapcontext(&here, &fiber) == 0);
#endif
}

NOINLINE static void* survivor(void* library) {
  CHECK(pthread_join(main_thread, NULL) == 0);
  call(load(library), "late_work");
  run_fiber();
  ok();
  return NULL;
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  main_thread = pthread_self();
  start_thread(survivor, argv[1]);
  burn(10);
  pthread_exit(NULL);
}
#endif
