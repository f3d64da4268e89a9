// Blocks everything but SIGSTKFLT, which it uses as a spare signal, and reads the mask in a handler's
// context.
// expect: main;burn
#include "common.h"

static volatile sig_atomic_t calls, urg_in_context;

static void handler(int sig, siginfo_t* info, void* context) {
  calls += sig == info->si_signo;
  urg_in_context = sigismember(&((ucontext_t*)context)->uc_sigmask, SIGURG);
}

int main(void) {
  CHECK(sigaction(SIGSTKFLT, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO}, NULL) ==
        0);
  sigset_t others;
  sigfillset(&others);
  sigdelset(&others, SIGSTKFLT);
  CHECK(sigprocmask(SIG_SETMASK, &others, NULL) == 0);
  raise(SIGSTKFLT);
  CHECK(calls == 1);
  CHECK(urg_in_context);
  burn(60);
  return ok();
}
