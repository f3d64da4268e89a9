// Runs code from a library that is deleted before it is loaded, and from one that only ever lived in memory.
// plugins: 2
// expect: main;deleted_work;burn
// expect: main;memory_work;burn
#include "common.h"

#include <sys/sendfile.h>

#if PLUGIN == 1
NOINLINE void deleted_work(void) {
  burn(150);
  KEEP();
}
#elif PLUGIN == 2
NOINLINE void memory_work(void) {
  burn(150);
  KEEP();
}
#else
static void run_copy(int copy, const char* library, const char* function) {
  char path[64];
  CHECK(sendfile(copy, open(library, O_RDONLY), NULL, 1 << 24) > 0);
  snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
  call(load(path), function);
}

int main(int argc, char** argv) {
  char name[] = "library-XXXXXX";
  const int file = mkstemp(name);
  CHECK(argc == 3 && file >= 0 && unlink(name) == 0);
  run_copy(file, argv[1], "deleted_work");
  run_copy(memfd_create("library", 0), argv[2], "memory_work");
  return ok();
}
#endif
