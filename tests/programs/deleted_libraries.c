// Writes, loads, runs, unloads and deletes libraries in turn, as compile-and-load JITs and test runners do.
// Only one exists at any time, so the space of each must come back, and its frames must keep their names.
// plugins: 1
// expect: main;work;burn
#include "common.h"

#include <sys/inotify.h>

#ifdef PLUGIN
NOINLINE void work(void) {
  burn(5);
  KEEP();
}
#else
enum { kLibraries = 60, kPatienceMs = 20000 };

// The kernel tells of a file's deletion only when nobody has it open or mapped any more.
static void await_deletions(int watcher) {
  for (int deleted = 0; deleted < kLibraries;) {
    struct pollfd ready = {watcher, POLLIN, 0};
    if (poll(&ready, 1, kPatienceMs) != 1) FAIL("%d deleted libraries are still held", kLibraries - deleted);
    struct inotify_event event;
    CHECK(read(watcher, &event, sizeof event) == sizeof event);
    deleted += (event.mask & IN_DELETE_SELF) != 0;
  }
}

int main(int argc, char** argv) {
  static char image[256 << 10];
  CHECK(argc == 2);
  const ssize_t size = read(open(argv[1], O_RDONLY), image, sizeof image);
  CHECK(size > 0);
  char* note = memmem(image, size, "\3\0\0\0GNU", 8);
  const int watcher = inotify_init();
  if (watcher < 0) skip_for_machine("no inotify");
  for (int i = 0; i < kLibraries; i++) {
    if (note) memcpy(note + 8, &i, sizeof i);  // a build id of its own
    char path[] = "./generated-XXXXXX";
    const int file = mkstemp(path);
    CHECK(write(file, image, size) == size && close(file) == 0);
    CHECK(inotify_add_watch(watcher, path, IN_DELETE_SELF) >= 0);
    void* library = load(path);
    call(library, "work");
    CHECK(dlclose(library) == 0 && unlink(path) == 0);
  }
  await_deletions(watcher);
  return ok();
}
#endif
