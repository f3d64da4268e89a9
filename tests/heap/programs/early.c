// Allocates before prof's constructor has run: in preinit_array, and in the constructor of a library.
#include "truth.h"

extern void* from_constructor;

#ifdef LIBRARY
void* from_constructor;

__attribute__((constructor)) static void in_constructor(void) {
  from_constructor = used(malloc(300));
  used(calloc(1, 500));
}
#else
static void do_nothing(void) {}

NOINLINE static void in_preinit(void) { used(malloc(700)); }

static void before_all(void) {
  // Past 32 handlers, atexit allocates while it holds its lock.
  for (int i = 0; i < 40; ++i) CHECK(atexit(do_nothing) == 0);
  in_preinit();
}
__attribute__((section(".preinit_array"), used)) static void (*preinit)(void) = before_all;

int main(void) {
  free(from_constructor);
  state_truth("in_preinit", 1, 700, 700);
  state_truth("in_constructor", 2, 800, 500);
}
#endif
