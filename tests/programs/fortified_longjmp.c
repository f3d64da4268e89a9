// Leaves a handler on an alternate stack that lies above the frame it jumps to. The checked longjmp allows
// that only if the kernel says that an alternate stack is in use.
// flags: -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
// expect: main;escape_often;burn
#include "common.h"

#include <setjmp.h>

static sigjmp_buf resume;

static void escape(int sig) { siglongjmp(resume, sig); }

NOINLINE static void escape_once(void) {
  if (sigsetjmp(resume, 1) == 0) {
    raise(SIGUSR1);
    FAIL("no handler ran");
  }
}

NOINLINE static void escape_often(void) {
  for (int i = 0; i < 80; i++) {
    escape_once();
    CHECK(!is_blocked(SIGUSR1));
    burn(1);
  }
}

int main(void) {
  char memory[64 << 10];
  stack_t alternate = {.ss_sp = memory, .ss_size = sizeof memory};
  CHECK(sigaltstack(&alternate, NULL) == 0);
  handle(SIGUSR1, escape, SA_ONSTACK);
  escape_often();
  alternate.ss_flags = SS_DISABLE;
  CHECK(sigaltstack(&alternate, NULL) == 0);
  return ok();
}
