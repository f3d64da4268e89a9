// Uses SIGURG with each flag of sigaction, and from a timer of its own, and checks what the handler sees.
// expect: main;between_signals;burn
#include "common.h"

static volatile int calls, code, value, self_blocked, other_blocked;

static void note(int sig, siginfo_t* info, void* context) {
  CHECK(sig == SIGURG && info->si_signo == SIGURG && context);
  code = info->si_code;
  value = info->si_value.sival_int;
  self_blocked = is_blocked(SIGURG);
  other_blocked = is_blocked(SIGUSR1) + 2 * is_blocked(SIGUSR2);
  calls++;
}

NOINLINE static void between_signals(void) {
  burn(20);
  KEEP();
}

static void install(int flags) {
  struct sigaction action = {.sa_sigaction = note, .sa_flags = SA_SIGINFO | flags, .sa_mask = only(SIGUSR1)};
  CHECK(sigaction(SIGURG, &action, NULL) == 0);
  between_signals();
  CHECK(sigaction(SIGURG, NULL, &action) == 0 && action.sa_sigaction == note);
  const int shown = action.sa_flags & (int)(SA_SIGINFO | SA_NODEFER | SA_RESETHAND | SA_RESTART | SA_ONSTACK);
  CHECK(shown == (SA_SIGINFO | flags));
  CHECK(sigismember(&action.sa_mask, SIGUSR1) && !sigismember(&action.sa_mask, SIGUSR2));
}

int main(void) {
  install(0);
  CHECK(calls == 0 && sigqueue(getpid(), SIGURG, (union sigval){.sival_int = 42}) == 0);
  CHECK(calls == 1 && code == SI_QUEUE && value == 42 && self_blocked && other_blocked == 1);

  install(SA_NODEFER);
  CHECK(kill(getpid(), SIGURG) == 0 && calls == 2 && code == SI_USER && !self_blocked);

  install(SA_RESTART);
  timer_t timer;
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG, .sigev_value.sival_int = 7};
  CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1000000}}, NULL) == 0);
  while (calls == 2 && cpu_us() < 3000000) burn(1);
  CHECK(calls == 3 && code == SI_TIMER && value == 7);

  install((int)SA_RESETHAND);
  raise(SIGURG);
  raise(SIGURG);
  CHECK(calls == 4 && signal(SIGURG, SIG_IGN) == SIG_DFL);
  between_signals();
  return ok();
}
