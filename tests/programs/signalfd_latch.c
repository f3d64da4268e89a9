// PostgreSQL's latch (14 and later): SIGURG stays blocked and is read from a signalfd. After one wake-up has
// been read nothing is pending, and the work that follows must be sampled. expect: main;before_wakeup;burn
// expect: main;after_wakeup;burn
#include "common.h"

#include <sys/signalfd.h>

NOINLINE static void before_wakeup(void) {
  burn(100);
  KEEP();
}
NOINLINE static void after_wakeup(void) {
  burn(400);
  KEEP();
}

int main(void) {
  sigset_t urgent = {0};
  sigaddset(&urgent, SIGURG);
  CHECK(sigprocmask(SIG_BLOCK, &urgent, NULL) == 0);
  int fd = signalfd(-1, &urgent, SFD_NONBLOCK);
  before_wakeup();
  CHECK(kill(getpid(), SIGURG) == 0);
  struct signalfd_siginfo info;
  CHECK(poll(&(struct pollfd){fd, POLLIN}, 1, 1000) == 1 && read(fd, &info, sizeof info) == sizeof info);
  after_wakeup();
  return ok();
}
