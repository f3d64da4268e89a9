// Another thread sends SIGURG before, during and after waits that swap the mask. It must stay pending
// through a wait that blocks it, and never be spent just before a wait that admits it.
// expect: main;afterwards;burn
#include "common.h"

#include <stdatomic.h>

enum { ROUNDS = 3000, RESCUE_SECONDS = 30 };
static pthread_t main_thread;
static atomic_int wanted, sent, handled;

static void count(int sig) { handled += sig == SIGURG; }

static void* sender(void* unused) {
  const struct timespec pause = {0, 1000};
  for (int round = 1; round <= ROUNDS; round++) {
    while (wanted < round) nanosleep(&pause, NULL);
    CHECK(pthread_kill(main_thread, SIGURG) == 0);
    sent = round;
  }
  return unused;
}

static void keep_pending(int round) {
  const sigset_t closed = only(SIGURG);
  const struct timespec moment = {0, 20000};
  while (sent < round) CHECK(ppoll(NULL, 0, &moment, &closed) == 0);
  if (handled == round) FAIL("delivered though blocked");
}

// Waits of no length spend most of their time just before and after the system call.
static void receive(int round) {
  const sigset_t open = only(SIGUSR1);
  const struct timespec none = {0, 0};
  for (const time_t end = time(NULL) + RESCUE_SECONDS; ppoll(NULL, 0, &none, &open) == 0;) {
    if (handled == round) FAIL("delivered outside a wait");
    if (time(NULL) > end) FAIL("never delivered");
  }
  CHECK(errno == EINTR && handled == round);
}

NOINLINE static void afterwards(void) {
  burn(80);
  KEEP();
}

int main(void) {
  main_thread = pthread_self();
  handle(SIGURG, count, 0);
  change_mask(SIG_BLOCK, SIGURG);
  const pthread_t thread = start_thread(sender, NULL);
  for (int round = 1; round <= ROUNDS; round++) {
    wanted = round;
    if (round % 2 == 0) keep_pending(round);
    receive(round);
  }
  CHECK(pthread_join(thread, NULL) == 0);
  afterwards();
  return ok();
}
