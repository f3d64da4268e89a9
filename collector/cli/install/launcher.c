// The tarball's bin/prof, which is static. It runs libexec/prof, with the tarball's own glibc where the
// system has none. A program cannot name its loader by a relative path, so it cannot do this for itself.
#include "collector/cli/install/launcher.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static int fail(const char* path) {
  fprintf(stderr, "prof: cannot run %s: %s\n", path, strerror(errno));
  return 2;
}

// The loader's usual path proves nothing, since Alpine's gcompat and NixOS put something else there. And
// without /proc, the system's loader cannot find the libraries beside prof.
static int can_use_system_glibc(void) {
  return access("/etc/ld.so.cache", F_OK) == 0 && access("/proc/self/exe", F_OK) == 0;
}

// The system's libraries are not for this glibc, and one that fails to load would stop prof.
static void hide_preload(void) {
  const char* preload = getenv("LD_PRELOAD");
  if (preload != NULL && setenv(PROF_HIDDEN_PRELOAD, preload, 1) == 0) unsetenv("LD_PRELOAD");
}

int main(int argc, char** argv) {
  const char* started_as = (const char*)getauxval(AT_EXECFN);
  char self[PATH_MAX];
  if (realpath("/proc/self/exe", self) == NULL && realpath(started_as, self) == NULL) return fail(started_as);
  const char* prefix = dirname(dirname(self));

  char program[PATH_MAX + 32];
  snprintf(program, sizeof program, "%s/libexec/prof", prefix);
  if (can_use_system_glibc()) {
    execv(program, argv);
    if (errno != ENOENT) return fail(program);
  }

  // The loader is beside prof, so that /proc/self/exe still leads to the tree.
  char loader[PATH_MAX + 32];
  snprintf(loader, sizeof loader, "%s/libexec/prof-loader", prefix);
  char* arguments[argc + 5];
  int count = 0;
  arguments[count++] = loader;
  arguments[count++] = "--library-path";
  arguments[count++] = "$ORIGIN/../lib/prof/glibc";
  arguments[count++] = program;
  for (int index = 1; index < argc; ++index) arguments[count++] = argv[index];
  arguments[count] = NULL;
  hide_preload();
  execv(loader, arguments);
  return fail(loader);
}
