// Has no libpthread until it loads a plug-in, and asks by weak references what its libc has. libpthread then
// installs its own handler for signal 32.
// flags: -fPIC
// plugins: 1
// expect: main;before;burn
// expect: main;after;burn
// expect: plugin_thread;burn
#ifndef PLUGIN
#pragma weak pthread_create
#pragma weak pthread_cancel
#pragma weak timer_create
#endif
#include "tests/programs/common.h"

#ifdef PLUGIN
NOINLINE static void* plugin_thread(void* unused) {
  burn(60);
  KEEP();
  for (;;) pause();
  return unused;
}

void run_thread(void) {
  const pthread_t thread = start_thread(plugin_thread, NULL);
  CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, NULL) == 0);
}
#else
NOINLINE static void before(void) {
  burn(50);
  KEEP();
}
NOINLINE static void after(void) {
  burn(51);
  KEEP();
}

int main(int argc, char** argv) {
  CHECK(argc == 2 && !dlopen("libpthread.so.0", RTLD_NOW | RTLD_NOLOAD));
  CHECK(!pthread_create && !pthread_cancel && !timer_create);
  const char* lacking[] = {"_Fork", "epoll_pwait2", "execveat", "mq_notify", "pidfd_spawn", "thrd_create"};
  for (size_t i = 0; i < sizeof lacking / sizeof *lacking; i++) {
    if (dlsym(RTLD_DEFAULT, lacking[i])) FAIL("found %s", lacking[i]);
  }
  before();
  void* plugin = load(argv[1]);
  after();
  call(plugin, "run_thread");
  return ok();
}
#endif
