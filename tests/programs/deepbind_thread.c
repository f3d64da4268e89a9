// Loads a plug-in with RTLD_DEEPBIND, so the plug-in's calls bind straight to the C library.
// The plug-in does its work in a thread and a process of its own.
// plugins: 2
// expect: bound_now;burn
// expect: bound_lazily;burn
// expect: forked;burn
#include "common.h"

#ifdef PLUGIN
#if PLUGIN == 1
#define WORK bound_now
#else
#define WORK bound_lazily
#endif
NOINLINE static void* WORK(void* arg) {
  burn(100);
  KEEP();
  return arg;
}
NOINLINE static void forked(void) {
  burn(50);
  _exit(0);
}
void plugin_run(void) {
  CHECK(pthread_join(start_thread(WORK, NULL), NULL) == 0);
  const pid_t pid = _Fork();
  if (pid == 0) forked();
  reap(pid);
}
#else
int main(int argc, char** argv) {
  CHECK(argc == 3);
  for (int i = 1; i < argc; i++) {
    void* lib = dlopen(argv[i], (i == 1 ? RTLD_NOW : RTLD_LAZY) | RTLD_DEEPBIND);
    if (!lib) FAIL("dlopen: %s", dlerror());
    call(lib, "plugin_run");
  }
  return ok();
}
#endif
