// Every thread blocks every signal, and one takes them with sigwait. A SIGURG for that thread, sent to the
// process, cannot end the main thread's wait.
// expect: main;burn
#include "common.h"

static sigset_t all;

static void* take_signals(void* unused) {
  int sig;
  usleep(100000);
  CHECK(kill(getpid(), SIGURG) == 0);
  usleep(100000);
  CHECK(sigwait(&all, &sig) == 0 && sig == SIGURG);
  return unused;
}

int main(void) {
  sigfillset(&all);
  CHECK(pthread_sigmask(SIG_BLOCK, &all, NULL) == 0);
  pthread_t taker = start_thread(take_signals, NULL);
  CHECK(poll(NULL, 0, 600) == 0);
  pthread_join(taker, NULL);
  burn(60);
  return ok();
}
