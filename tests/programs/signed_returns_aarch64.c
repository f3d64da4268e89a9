// Signs its return addresses, as code does on distributions that turn on pointer authentication.
// flags: -mbranch-protection=pac-ret+leaf
// expect: main;outer;inner;burn
// expect: main;outer;on_signal;inner;burn
#include "common.h"

#include <sys/auxv.h>

NOINLINE static void inner(void) {
  burn(80);
  KEEP();
}

NOINLINE static void on_signal(int sig) {
  inner();
  CHECK(sig == SIGUSR1);
}

NOINLINE static void outer(void) {
  inner();
  raise(SIGUSR1);
  KEEP();
}

int main(void) {
  if ((getauxval(AT_HWCAP) & HWCAP_PACA) == 0) skip_for_machine("the CPU has no pointer authentication");
  handle(SIGUSR1, on_signal, 0);
  outer();
  return ok();
}
