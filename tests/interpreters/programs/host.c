// An application that embeds CPython, or Ruby with -DRUBY. It is linked to it, or loads it with
// -DLIBRARY='"PATH"'. usage: host SCRIPT [ARGUMENT...]
#include <dlfcn.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

int Py_BytesMain(int argc, char** argv);
void ruby_init_stack(void* address);
void ruby_init(void);
void* ruby_options(int argc, char** argv);
int ruby_run_node(void* node);

#ifdef LIBRARY
static void* load(const char* name) {
  void* library = dlopen(LIBRARY, RTLD_NOW | RTLD_GLOBAL);
  if (library) return dlsym(library, name);
  fprintf(stderr, "%s\n", dlerror());
  exit(1);
}
#define INTERPRETER(name) ((__typeof__(&(name)))load(#name))
#else
#define INTERPRETER(name) name
#endif

__attribute__((noinline)) static int run_script(int argc, char** argv) {
#ifdef RUBY
  INTERPRETER(ruby_init_stack)(&argc);
  INTERPRETER(ruby_init)();
  return INTERPRETER(ruby_run_node)(INTERPRETER(ruby_options)(argc, argv));
#else
  return INTERPRETER(Py_BytesMain)(argc, argv);
#endif
}

int main(int argc, char** argv) {
  setlocale(LC_CTYPE, "");
  // The thread is sampled before there is an interpreter in it.
  for (volatile int i = 0; i < 5000000; ++i) continue;
  return run_script(argc, argv);
}
