// Manages SIGURG through the System V and BSD calls, which reach the kernel without passing through the
// exported sigaction and sigprocmask.
// flags: -Wno-deprecated-declarations
// expect: main;afterwards;burn
#include "common.h"

static volatile int handled;

static void count(int sig) { handled += sig == SIGURG; }

NOINLINE static void afterwards(void) {
  burn(80);
  KEEP();
}

int main(void) {
  CHECK(sigset(SIGURG, count) == SIG_DFL && sighold(SIGURG) == 0 && is_blocked(SIGURG));
  burn(15);
  CHECK(!is_pending(SIGURG) && raise(SIGURG) == 0 && handled == 0);
  CHECK(sigrelse(SIGURG) == 0 && handled == 1);

#ifdef __GLIBC__
  CHECK(sysv_signal(SIGURG, count) == count && siginterrupt(SIGURG, 1) == 0);
  burn(15);
  CHECK(handled == 1 && raise(SIGURG) == 0 && raise(SIGURG) == 0 && handled == 2);

  const int before = sigblock(1 << (SIGURG - 1));
  burn(15);
  CHECK(is_blocked(SIGURG) && !is_pending(SIGURG));
  sigsetmask(before);
#endif
  CHECK(!is_blocked(SIGURG) && sigignore(SIGURG) == 0);
  afterwards();
  return ok();
}
