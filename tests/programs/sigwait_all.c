// Blocks every signal in every thread and collects them with sigwait
// and a signalfd. The only signal it expects is its own SIGUSR1.
// expect: worker;burn
// expect: main;event_work;burn
#include "common.h"

#include <sys/signalfd.h>

NOINLINE static void* worker(void* arg) {
  burn(250);
  kill(getpid(), SIGUSR1);
  return arg;
}
NOINLINE static void event_work(void) {
  burn(20);
  KEEP();
}

int main(void) {
  sigset_t all;
  int sig;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, NULL);
  pthread_t t = start_thread(worker, NULL);
  CHECK(sigwait(&all, &sig) == 0);
  if (sig != SIGUSR1) FAIL("sigwait returned: %s", strsignal(sig));
  pthread_join(t, NULL);
  int fd = signalfd(-1, &all, SFD_NONBLOCK);
  CHECK(fd >= 0);
  for (int i = 0; i < 10; i++) {
    struct signalfd_siginfo info;
    event_work();
    if (read(fd, &info, sizeof info) > 0) FAIL("signalfd delivered: %s", strsignal(info.ssi_signo));
  }
  return ok();
}
