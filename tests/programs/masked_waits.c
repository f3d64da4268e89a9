// Keeps SIGURG blocked except inside the calls that swap the mask while they wait. A pending SIGURG must
// end each such wait, once, and nothing else may.
// expect: main;between_waits;burn
#include "common.h"

#include <sys/epoll.h>
#include <sys/select.h>

enum { SUSPEND, PPOLL, PSELECT, EPOLL, KINDS };
static volatile int handled;

static void count(int sig) { handled += sig == SIGURG; }

static int wait_with_mask(int kind, int epoll, const sigset_t* mask, int ms) {
  const struct timespec timeout = {ms / 1000, ms % 1000 * 1000000L};
  struct epoll_event event;
  if (kind == SUSPEND) return sigsuspend(mask);
  if (kind == PPOLL) return ppoll(NULL, 0, &timeout, mask);
  if (kind == PSELECT) return pselect(0, NULL, NULL, NULL, &timeout, mask);
  return epoll_pwait(epoll, &event, 1, ms, mask);
}

NOINLINE static void between_waits(void) {
  burn(5);
  KEEP();
}

int main(void) {
  const int epoll = epoll_create1(0);
  const sigset_t open = only(SIGUSR1), closed = only(SIGURG);
  handle(SIGURG, count, 0);
  change_mask(SIG_BLOCK, SIGURG);
  for (int round = 0; round < 4 * KINDS; round++) {
    const int kind = round % KINDS;
    between_waits();
    if (kind != SUSPEND && wait_with_mask(kind, epoll, &open, 1) != 0) FAIL("wait %d ended early", kind);
    raise(SIGURG);
    if (kind != SUSPEND && wait_with_mask(kind, epoll, &closed, 1) != 0)
      FAIL("wait %d ignored its mask", kind);
    CHECK(handled == round);
    if (wait_with_mask(kind, epoll, &open, 5000) != -1 || errno != EINTR) FAIL("wait %d was not ended", kind);
    CHECK(handled == round + 1 && is_blocked(SIGURG));
  }
  return ok();
}
