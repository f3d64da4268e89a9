// A handler with SA_ONSTACK and a full mask, in a thread with no alternate stack, runs on the thread's own
// stack and may use as much of it as any function: here 1 MB. It is not Go's.
// expect: main;descend;burn
#include "common.h"

static volatile int result = -1;

NOINLINE static int descend(int depth) {
  volatile char frame[4096];
  frame[0] = (char)depth;
  int below = depth ? descend(depth - 1) : (burn(100), 0);
  return below + (frame[0] != (char)depth);
}

static void handler(int sig) {
  (void)sig;
  result = descend(256);
}

int main(void) {
  struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};
  sigfillset(&action.sa_mask);
  CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
  raise(SIGUSR1);
  CHECK(result == 0);
  return ok();
}
