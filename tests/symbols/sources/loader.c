// Runs libraries whose files do not stay where they were.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

static void* load(const char* path) {
  void* library = dlopen(path, RTLD_NOW);
  if (library == NULL) errx(1, "%s", dlerror());
  return library;
}

static void work_and_unload(void* library) {
  ((int (*)(void))dlsym(library, "work"))();
  dlclose(library);
}

static void* load_from_memory(const char* path) {
  const int file = open(path, O_RDONLY);
  const int memory = memfd_create("plugin", 0);
  if (sendfile(memory, file, NULL, 1 << 24) <= 0) err(1, "%s", path);
  char name[32];
  snprintf(name, sizeof name, "/proc/self/fd/%d", memory);
  return load(name);
}

int main(void) {
  void* deleted = load("./deleted.so");
  if (unlink("deleted.so") != 0) err(1, "unlink");
  work_and_unload(deleted);

  void* replaced = load("./replaced.so");
  if (rename("successor.so", "replaced.so") != 0) err(1, "rename");
  work_and_unload(replaced);
  work_and_unload(load("./replaced.so"));

  work_and_unload(load_from_memory("memory.so"));
  return 0;
}
