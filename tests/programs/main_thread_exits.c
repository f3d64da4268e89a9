// Ends its main thread with pthread_exit, which empties /proc/PID/maps, and only then loads a library in
// the thread that is left. The process ends when that thread returns.
// plugins: 1
// expect: survivor;late_work;burn
#include "common.h"

#ifdef PLUGIN
NOINLINE void late_work(void) {
  burn(120);
  KEEP();
}
#else
static pthread_t main_thread;

NOINLINE static void* survivor(void* library) {
  CHECK(pthread_join(main_thread, NULL) == 0);
  call(load(library), "late_work");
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
