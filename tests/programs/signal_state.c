// Inspects its signal state as language runtimes do before installing their own handlers. A fresh
// program has no handlers and no alternate stack, and a new thread inherits exactly the creator's mask.
// expect: worker;burn
#include "common.h"

static void inspect(const char* who, const sigset_t* want) {
  sigset_t mask;
  stack_t alt;
  pthread_sigmask(SIG_SETMASK, NULL, &mask);
  for (int s = 1; s < NSIG; s++) {
    struct sigaction sa;
    if (s == SIGKILL || s == SIGSTOP || sigaction(s, NULL, &sa) < 0) continue;
    if (sa.sa_handler != SIG_DFL && sa.sa_handler != SIG_IGN)
      FAIL("%s: handler present for: %s", who, strsignal(s));
    if (sigismember(&mask, s) != sigismember(want, s)) FAIL("%s: mask differs for: %s", who, strsignal(s));
  }
  CHECK(sigaltstack(NULL, &alt) == 0);
  if (!(alt.ss_flags & SS_DISABLE)) FAIL("%s: an alternate stack of %zu bytes is present", who, alt.ss_size);
}

NOINLINE static void* worker(void* want) {
  burn(200);
  inspect("thread", want);
  KEEP();
  return NULL;
}

int main(void) {
  sigset_t want;
  for (int full = 0; full < 2; full++) {
    full ? sigfillset(&want) : sigemptyset(&want);
    pthread_sigmask(SIG_SETMASK, &want, NULL);
    inspect("main", &want);
    pthread_join(start_thread(worker, &want), NULL);
  }
  return ok();
}
