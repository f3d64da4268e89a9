// Runs a slow handler on its own alternate signal stack, which has room for
// that handler but not for a second signal frame on top of it.
// expect: on_signal;burn
#include "common.h"

static char* base;
static size_t size;
static volatile int on_own_stack;

NOINLINE static void on_signal(int sig) {
  char line[2560];
  memset(line, sig, sizeof line);
  USE(line);
  burn(30);
  on_own_stack += line >= base && line < base + size;
}

int main(void) {
  char warm[64];
  memset(warm, 0, (size_t)getpid() % sizeof warm);  // resolve lazy symbols on the main stack
  USE(warm);
  size = least_signal_stack() + 4096;
  base = guarded(size);
  stack_t ss = {.ss_sp = base, .ss_size = size}, now;
  struct sigaction sa = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
  CHECK(sigaltstack(&ss, NULL) == 0 && sigaction(SIGUSR1, &sa, NULL) == 0);
  for (int i = 0; i < 10; i++) {
    burn(10);
    raise(SIGUSR1);
  }
  if (on_own_stack != 10) FAIL("%d of 10 handlers ran on the registered stack", on_own_stack);
  CHECK(sigaltstack(NULL, &now) == 0 && now.ss_sp == base && now.ss_size == size);
  ss.ss_flags = SS_DISABLE;
  CHECK(sigaltstack(&ss, NULL) == 0 && munmap(base, size) == 0);
  burn(100);
  return ok();
}
