// Gives a thread a stack so small that musl keeps the thread's descriptor elsewhere, and works before and
// after main. No stack has a root that declares itself one.
// expect: worker;burn
// expect: at_the_start;burn
// expect: at_the_end;burn
// forbid: [truncated];worker
// forbid: [truncated];at_the_start
#include "tests/programs/common.h"

NOINLINE static void* worker(void* arg) {
  burn(60);
  KEEP();
  return arg;
}

NOINLINE __attribute__((constructor)) static void at_the_start(void) {
  burn(40);
  KEEP();
}

NOINLINE __attribute__((destructor)) static void at_the_end(void) {
  burn(50);
  KEEP();
}

int main(void) {
  enum { STACK = 4096 };
  pthread_attr_t attributes;
  pthread_t thread;
  CHECK(pthread_attr_init(&attributes) == 0 &&
        pthread_attr_setstack(&attributes, guarded(STACK), STACK) == 0);
  CHECK(pthread_create(&thread, &attributes, worker, NULL) == 0 && pthread_join(thread, NULL) == 0);
  return ok();
}
