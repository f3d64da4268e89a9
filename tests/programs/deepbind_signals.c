// A plug-in loaded with RTLD_DEEPBIND, whose calls bind straight to the C library, installs one
// handler for every signal, as language runtimes do. Nobody sends the program a signal.
// plugins: 1
// expect: main;after_plugin;burn
#include "common.h"

#ifdef PLUGIN
static volatile sig_atomic_t seen, last;
static void note(int sig) {
  seen++;
  last = sig;
}
void plugin_start(void) {
  struct sigaction action = {.sa_handler = note, .sa_flags = SA_RESTART};
  for (int sig = 1; sig < 32; sig++)
    if (sig != SIGKILL && sig != SIGSTOP) CHECK(sigaction(sig, &action, NULL) == 0);
}
void plugin_stop(void) {
  if (seen) FAIL("%d signals that nobody sent, the last: %s", seen, strsignal(last));
}
#else
NOINLINE static void after_plugin(void) {
  burn(300);
  KEEP();
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  void* lib = dlopen(argv[1], RTLD_NOW | RTLD_DEEPBIND);
  if (!lib) FAIL("dlopen: %s", dlerror());
  call(lib, "plugin_start");
  after_plugin();
  call(lib, "plugin_stop");
  return ok();
}
#endif
