// Is built with AddressSanitizer, whose runtime insists on loading first and
// reports any memcpy that crosses the poisoned gaps between stack variables.
// flags: -fsanitize=address
// expect: main;work;burn
#include "common.h"

NOINLINE static void work(void) {
  char name[40], path[200];
  USE(name);
  USE(path);
  burn(200);
  USE(name);
}

static void* worker(void* arg) {
  work();
  return arg;
}

int main(void) {
  pthread_t t = start_thread(worker, NULL);
  work();
  pthread_join(t, NULL);
  return ok();
}
