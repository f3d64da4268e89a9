// Loads, runs and unloads two libraries in turn, so different code
// occupies the same addresses and neither library is mapped at exit.
// plugins: 2
// expect: main;run_first;first_work;burn
// expect: main;run_second;second_work;burn
#include "common.h"

#if PLUGIN == 1
NOINLINE void first_work(void) {
  burn(50);
  KEEP();
}
#elif PLUGIN == 2
NOINLINE void second_work(void) {
  char frame[512];
  USE(frame);
  burn(50);
  USE(frame);
}
#else
static void run(const char* path, const char* name) {
  void* lib = load(path);
  call(lib, name);
  CHECK(dlclose(lib) == 0);
  if (dlopen(path, RTLD_NOW | RTLD_NOLOAD)) FAIL("%s is still loaded after dlclose", path);
}

NOINLINE static void run_first(const char* path) {
  run(path, "first_work");
  KEEP();
}
NOINLINE static void run_second(const char* path) {
  run(path, "second_work");
  KEEP();
}

int main(int argc, char** argv) {
  CHECK(argc == 3);
  for (int i = 0; i < 4; i++) {
    run_first(argv[1]);
    run_second(argv[2]);
  }
  return ok();
}
#endif
