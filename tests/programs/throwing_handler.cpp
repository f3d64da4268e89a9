// Throws a C++ exception out of a signal handler, which needs libgcc's unwinder to find its way through
// whatever stands between the handler and the interrupted code.
// flags: -fnon-call-exceptions
// expect: main;afterwards;burn
#include "common.h"

enum { STACK = 128 << 10 };

static void throw_signal(int sig) { throw sig; }

NOINLINE static void touch(volatile char* address) { *address = 1; }

NOINLINE static void afterwards() {
  burn(60);
  KEEP();
}

int main() {
  char* forbidden = guarded(1) - 1;
  const stack_t alternate{guarded(STACK), 0, STACK};
  CHECK(sigaltstack(&alternate, nullptr) == 0);
  int caught = 0;
  for (int i = 0; i < 2000; i++) {
    handle(SIGSEGV, throw_signal, SA_NODEFER | (i % 2 ? SA_ONSTACK : 0));
    try {
      touch(forbidden);
    } catch (int sig) {
      caught += sig == SIGSEGV;
    }
  }
  CHECK(caught == 2000);
  afterwards();
  return ok();
}
