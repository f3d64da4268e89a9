// Its main thread ends first, so the other runs the exit handlers after its own end. The report names that
// time.
// expect: worker;burn
// warning: the thread had ended
#include "common.h"

static void at_exit(void) {
  burn(400);
  usleep(200000);
  ok();
}

NOINLINE static void* worker(void* main_thread) {
  CHECK(pthread_join((pthread_t)main_thread, NULL) == 0);
  burn(60);
  return NULL;
}

int main(void) {
  CHECK(atexit(at_exit) == 0);
  start_thread(worker, (void*)pthread_self());
  pthread_exit(NULL);
}
