// Blocks SIGURG, sends it to itself and computes. The signal must stay pending, and then arrive exactly
// once by whichever way the program collects it.
// expect: main;while_blocked;burn
#include "common.h"

#include <sys/signalfd.h>

static volatile int handled;

static void count(int sig) { handled += sig == SIGURG; }

NOINLINE static void while_blocked(void) {
  burn(20);
  CHECK(!is_pending(SIGURG));
  CHECK(sigqueue(getpid(), SIGURG, (union sigval){.sival_int = 9}) == 0);
  burn(10);
  CHECK(is_pending(SIGURG) && !handled);
}

int main(void) {
  const sigset_t urgent = only(SIGURG);
  siginfo_t info;
  struct signalfd_siginfo record;
  int sig;
  handle(SIGURG, count, 0);
  change_mask(SIG_BLOCK, SIGURG);

  while_blocked();
  CHECK(sigwait(&urgent, &sig) == 0 && sig == SIGURG);
  while_blocked();
  CHECK(sigwaitinfo(&urgent, &info) == SIGURG && info.si_code == SI_QUEUE && info.si_value.sival_int == 9);
  CHECK(sigtimedwait(&urgent, &info, &(struct timespec){0, 1000000}) < 0 && errno == EAGAIN);
  const int fd = signalfd(-1, &urgent, SFD_NONBLOCK);
  while_blocked();
  CHECK(read(fd, &record, sizeof record) == sizeof record && record.ssi_int == 9);
  while_blocked();
  change_mask(SIG_UNBLOCK, SIGURG);
  CHECK(handled == 1);
  burn(10);
  CHECK(handled == 1);
  return ok();
}
