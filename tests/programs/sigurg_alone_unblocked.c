// Blocks every signal but SIGURG, whose handler raises it again. That must wait until the handler returns.
// expect: main;afterwards;burn
#include "common.h"

static volatile int calls, depth, deepest;

static void again(int sig) {
  if (++depth > deepest) deepest = depth;
  burn(5);  // long enough for a sample to be pending
  if (++calls < 5) raise(sig);
  depth--;
}

NOINLINE static void afterwards(void) {
  burn(80);
  KEEP();
}

int main(void) {
  sigset_t others;
  sigfillset(&others);
  sigdelset(&others, SIGURG);
  CHECK(sigprocmask(SIG_SETMASK, &others, NULL) == 0);
  handle(SIGURG, again, 0);
  raise(SIGURG);
  CHECK(calls == 5 && deepest == 1 && !is_blocked(SIGURG));
  afterwards();
  return ok();
}
