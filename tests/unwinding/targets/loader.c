// Twice loads the library that its first argument names, runs that one's main, and unloads it.
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char** argv) {
  // A program that looks for the function must not find the profiler's wrapper.
  if (dlsym(RTLD_DEFAULT, "__register_frame") != NULL) return 1;
  for (int round = 0; round < 2; round++) {
    void* library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    if (library == NULL || ((int (*)(int, char**))dlsym(library, "main"))(argc, argv) != 0) return 1;
    dlclose(library);
  }
  return 0;
}
