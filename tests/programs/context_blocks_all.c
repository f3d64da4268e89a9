// Runs a coroutine whose context blocks every signal. swapcontext sets that mask inside libc. The coroutine's
// time must not be charged to the call that lifts the mask, and no signal is pending meanwhile.
// expect: body;burn
#include "common.h"

#include <ucontext.h>

static ucontext_t caller, coroutine;
static sigset_t pending;

NOINLINE static void body(void) {
  burn(300);
  sigpending(&pending);
  KEEP();
}

int main(void) {
  CHECK(getcontext(&coroutine) == 0);
  coroutine.uc_stack = (stack_t){.ss_sp = guarded(1 << 18), .ss_size = 1 << 18};
  coroutine.uc_link = &caller;
  sigfillset(&coroutine.uc_sigmask);
  makecontext(&coroutine, body, 0);
  CHECK(swapcontext(&caller, &coroutine) == 0);
  CHECK(!sigismember(&pending, SIGURG));
  return ok();
}
