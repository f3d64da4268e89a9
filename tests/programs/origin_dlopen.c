// Loads libraries by names that the loader resolves from the caller of dlopen: $ORIGIN, and its RUNPATH.
// flags: -Wl,--enable-new-dtags
// plugins: 2
// expect: main;by_origin;burn
// expect: main;by_runpath;burn
#include "common.h"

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
  call(load(name), "by_origin");
  call(load(basename(argv[2])), "by_runpath");
  return ok();
}
#endif
