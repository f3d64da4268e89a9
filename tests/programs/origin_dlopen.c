// Loads libraries by names that the loader resolves from the caller of dlopen or dlmopen: $ORIGIN, and its
// RUNPATH.
// flags: -Wl,--enable-new-dtags
// plugins: 2
// expect: main;by_origin;burn
// expect: main;by_runpath;burn
#include "common.h"

#include <libgen.h>

#if PLUGIN == 1
NOINLINE void by_origin(void) {
  burn(60);
  KEEP();
}
#elif PLUGIN == 2
NOINLINE void by_runpath(void) {
  burn(60);
  KEEP();
}
#else
int main(int argc, char** argv) {
  char name[256];
  CHECK(argc == 3);
  snprintf(name, sizeof name, "$ORIGIN/%s", basename(argv[1]));
#ifdef __GLIBC__
  CHECK(dlmopen(LM_ID_NEWLM, name, RTLD_NOW) && dlmopen(LM_ID_NEWLM, basename(argv[2]), RTLD_NOW));
#else
  snprintf(name, sizeof name, "%s", argv[1]);  // musl expands $ORIGIN only in a RUNPATH
#endif
  call(load(name), "by_origin");
  call(load(basename(argv[2])), "by_runpath");
  return ok();
}
#endif
