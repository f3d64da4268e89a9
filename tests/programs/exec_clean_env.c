// Carries on after a failed exec, then replaces itself using an empty environment, so the
// new image has no preloaded library to handle a timer or signal that outlives the exec.
// expect: main;after_failed_exec;burn
#include "common.h"

NOINLINE static void after_failed_exec(void) {
  burn(200);
  KEEP();
}

int main(int argc, char** argv) {
  extern char** environ;
  if (argc > 1) {
    if (environ[0]) FAIL("unexpected variable %s", environ[0]);
    burn(200);
    return ok();
  }
  char *args[] = {argv[0], "second", NULL}, *env[] = {NULL};
  CHECK(execve("/nonexistent/program", args, env) < 0 && errno == ENOENT);
  after_failed_exec();
  execve("/proc/self/exe", args, env);
  FAIL("execve: %s", strerror(errno));
}
