// Is linked with lld, which starts the code segment in the middle of a file page, so file offsets
// and addresses differ. It also maps its library's file a second time as plain data.
// flags: -fuse-ld=lld
// plugins: 1
// expect: main;outer;library_work;burn
#include "common.h"

#ifdef PLUGIN
NOINLINE void library_work(void) {
  burn(400);
  KEEP();
}
#else
NOINLINE static void outer(void* lib) { call(lib, "library_work"); }

int main(int argc, char** argv) {
  CHECK(argc == 2);
  void* lib = load(argv[1]);
  int fd = open(argv[1], O_RDONLY);
  char* image = mmap(NULL, lseek(fd, 0, SEEK_END), PROT_READ, MAP_PRIVATE, fd, 0);
  CHECK(image != MAP_FAILED && memcmp(image, "\177ELF", 4) == 0);
  outer(lib);
  return ok();
}
#endif
