// Leaves its signal handlers with siglongjmp, so they never return, and expects the saved mask back.
// expect: main;afterwards;burn
#include "common.h"

#include <setjmp.h>

enum { STACK = 64 << 10 };
static sigjmp_buf resume;

static void escape(int sig) {
  burn(0.3);
  siglongjmp(resume, sig);
}

NOINLINE static void escape_from(int sig) {
  if (sigsetjmp(resume, 1) == 0) {
    raise(sig);
    FAIL("no handler ran for: %s", strsignal(sig));
  }
  if (is_blocked(sig)) FAIL("still blocked after siglongjmp: %s", strsignal(sig));
}

NOINLINE static void afterwards(void) {
  burn(80);
  KEEP();
}

int main(void) {
  stack_t alternate = {.ss_sp = guarded(STACK), .ss_size = STACK};
  CHECK(sigaltstack(&alternate, NULL) == 0);
  for (int i = 0; i < 100; i++) {
    const int sig = i % 2 ? SIGURG : SIGUSR1;
    handle(sig, escape, i % 4 < 2 ? SA_ONSTACK : 0);
    escape_from(sig);
  }
  CHECK(sigaltstack(NULL, &alternate) == 0 && alternate.ss_flags == 0);
  afterwards();
  return ok();
}
