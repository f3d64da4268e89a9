// Breaks out of blocking calls with a signal whose handler does not restart them. A sample that is delivered
// just before that signal must not restart the call, nor end a sigsuspend whose handler has not run.
// expect: main;interrupt_reads
// expect: main;interrupt_suspends
#include "common.h"

#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>

enum { CPU_US = 200000, PERIOD_US = 97 };  // a period that divides the tick might never meet one
static volatile int alarms, restarts;

// A call that is about to be restarted stands before the return address that it left in rcx.
static void on_alarm(int sig, siginfo_t* info, void* context) {
  const greg_t* registers = ((ucontext_t*)context)->uc_mcontext.gregs;
  alarms += sig == info->si_signo;
  restarts += registers[REG_RAX] == SYS_read && registers[REG_RCX] == registers[REG_RIP] + 2;
}

NOINLINE static void interrupt_reads(void) {
  int empty[2];
  CHECK(pipe(empty) == 0);
  for (const long long end = cpu_us() + CPU_US; cpu_us() < end;) {
    char byte;
    long result = SYS_read;
    __asm__ volatile("xorl %%ecx, %%ecx\n syscall"
                     : "+a"(result)
                     : "D"(empty[0]), "S"(&byte), "d"(1)
                     : "rcx", "r11", "memory");
    CHECK(result == -EINTR);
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
