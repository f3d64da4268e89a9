// Does its work in a handler that blocks every signal, and takes thousands of faults that a second handler
// repairs, as a garbage collector's write barrier does.
// expect: main;on_request;burn
#include "common.h"

enum { PAGE = 4096, FAULTS = 5000 };
static char* page;
static volatile int faults;

NOINLINE static void on_request(int sig) {
  burn(80);
  CHECK(is_blocked(sig) && is_blocked(SIGURG) && !is_pending(SIGURG));
}

static void on_fault(int sig, siginfo_t* info, void* context) {
  CHECK(sig == SIGSEGV && info->si_addr == page && context);
  mprotect(page, PAGE, PROT_READ | PROT_WRITE);
  faults++;
}

int main(void) {
  struct sigaction request = {.sa_handler = on_request};
  sigfillset(&request.sa_mask);
  CHECK(sigaction(SIGUSR1, &request, NULL) == 0);
  raise(SIGUSR1);
  CHECK(!is_blocked(SIGURG));

  page = guarded(PAGE);
  CHECK(sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL) == 0);
  for (int i = 0; i < FAULTS; i++) {
    mprotect(page, PAGE, PROT_READ);
    *(volatile char*)page = 1;
  }
  CHECK(faults == FAULTS);
  return ok();
}
