// Puts every signal back to its default action as a daemon does at
// start-up, after which most signals would kill it.
// expect: main;serve;burn
#include "common.h"

NOINLINE static void serve(void) {
  burn(400);
  KEEP();
}

int main(void) {
  sigset_t none;
  sigemptyset(&none);
  for (int s = 1; s < NSIG; s++) signal(s, SIG_DFL);
  sigprocmask(SIG_SETMASK, &none, NULL);
  serve();
  return ok();
}
