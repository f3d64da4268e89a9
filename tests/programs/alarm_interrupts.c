// Breaks out of blocking calls with a signal whose handler does not restart them. A sample that is delivered
// just before that signal must not restart the call, nor end a sigsuspend whose handler has not run.
// expect: main;interrupt_reads
// expect: main;interrupt_suspends
#include "common.h"

#include <sys/resource.h>
#include <sys/time.h>
#include <ucontext.h>

#include "raw_call.h"

enum { CPU_US = 200000, PERIOD_US = 97 };  // a period that divides the tick might never meet one
static volatile int alarms, restarts;

static volatile long sleeps_before;

static long sleeps(void) {
  struct rusage usage;
  CHECK(getrusage(RUSAGE_THREAD, &usage) == 0);
  return usage.ru_nvcsw;
}

static int is_restarted_read(const mcontext_t* context) {
#if defined(__x86_64__)
  // It stands before the return address that it left in rcx.
  return context->gregs[REG_RAX] == SYS_read && context->gregs[REG_RCX] == context->gregs[REG_RIP] + 2;
#else
  // It stands at the instruction, but so does one that has yet to start. That one has not slept.
  return context->regs[8] == SYS_read && *(const unsigned*)context->pc == 0xd4000001 &&
         sleeps() > sleeps_before;
#endif
}

static void on_alarm(int sig, siginfo_t* info, void* context) {
  alarms += sig == info->si_signo;
  restarts += is_restarted_read(&((ucontext_t*)context)->uc_mcontext);
}

NOINLINE static void interrupt_reads(void) {
  int empty[2];
  CHECK(pipe(empty) == 0);
  for (const long long end = cpu_us() + CPU_US; cpu_us() < end;) {
    char byte;
    sleeps_before = sleeps();
    CHECK(raw_call(SYS_read, empty[0], (long)&byte, 1) == -EINTR);
  }
  if (restarts != 0) FAIL("%d reads were restarted", restarts);
}

NOINLINE static void interrupt_suspends(void) {
  const sigset_t open = only(SIGUSR1);
  change_mask(SIG_BLOCK, SIGALRM);
  for (const long long end = cpu_us() + CPU_US; cpu_us() < end;) {
    const int before = alarms;
    CHECK(sigsuspend(&open) == -1 && errno == EINTR);
    if (alarms == before) FAIL("sigsuspend ended though no handler ran");
  }
}

int main(void) {
  const struct sigaction action = {.sa_sigaction = on_alarm, .sa_flags = SA_SIGINFO};
  const struct itimerval timer = {{0, PERIOD_US}, {0, PERIOD_US}};
  CHECK(sigaction(SIGALRM, &action, NULL) == 0 && setitimer(ITIMER_REAL, &timer, NULL) == 0);
  interrupt_reads();
  interrupt_suspends();
  return ok();
}
