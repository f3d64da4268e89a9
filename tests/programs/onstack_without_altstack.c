// Asks for SA_ONSTACK but never sets an alternate stack, so its handlers run on the thread's own stack
// and may use a megabyte of it. So may its SIGURG handler.
// expect: main;on_signal;burn
#include "common.h"

static volatile int handled;

NOINLINE static void on_signal(int sig) {
  char buffer[1 << 20];
  memset(buffer, sig, sizeof buffer);
  USE(buffer);
  burn(50);
  stack_t alternate;
  CHECK(sigaltstack(NULL, &alternate) == 0 && alternate.ss_flags == SS_DISABLE);
  handled++;
}

int main(void) {
  handle(SIGUSR1, on_signal, SA_ONSTACK);
  handle(SIGURG, on_signal, 0);
  raise(SIGUSR1);
  raise(SIGURG);
  CHECK(handled == 2);
  return ok();
}
