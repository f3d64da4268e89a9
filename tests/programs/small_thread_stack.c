// Runs a thread on the smallest stack the C library allows and uses most of it,
// leaving too little for a signal frame or for much extra thread-local storage.
// expect: worker;parse;burn
#include "common.h"

#include <limits.h>

NOINLINE static void parse(void) {
#ifdef __GLIBC__
  char buffer[9216];
#else
  char buffer[1280];
#endif
  USE(buffer);
  burn(400);
  USE(buffer);
}

NOINLINE static void* worker(void* arg) {
  parse();
  KEEP();
  return arg;
}

int main(void) {
  pthread_attr_t attr;
  pthread_t t;
  burn(1);  // resolve lazy symbols on the main stack
  pthread_attr_init(&attr);
  CHECK(pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN) == 0);
  int e = pthread_create(&t, &attr, worker, NULL);
  if (e) FAIL("pthread_create: %s", strerror(e));
  pthread_join(t, NULL);
  return ok();
}
