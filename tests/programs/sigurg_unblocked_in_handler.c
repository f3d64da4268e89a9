// What SBCL does to interrupt a thread: its SIGURG handler unblocks SIGURG and runs the program's code,
// which a second handler then interrupts. That one blocks SIGURG for itself. When it has returned, nothing
// is blocked.
// expect: main;burn
#include "common.h"

static sigset_t urgent, after_unblocking, after_nested;
static volatile sig_atomic_t calls, nested_calls;

static void on_usr2(int sig) {
  (void)sig;
  pthread_sigmask(SIG_BLOCK, &urgent, NULL);
}  // undone by its return

static void on_urg(int sig) {
  (void)sig;
  if (calls++) return;
  pthread_sigmask(SIG_UNBLOCK, &urgent, NULL);
  pthread_sigmask(SIG_BLOCK, NULL, &after_unblocking);
  raise(SIGUSR2);
  pthread_sigmask(SIG_BLOCK, NULL, &after_nested);
  raise(SIGURG);
  nested_calls = calls - 1;
}

int main(void) {
  sigaddset(&urgent, SIGURG);
  CHECK(signal(SIGUSR2, on_usr2) != SIG_ERR && signal(SIGURG, on_urg) != SIG_ERR);
  raise(SIGURG);
  if (sigismember(&after_nested, SIGURG) || sigismember(&after_unblocking, SIGSTKFLT) || nested_calls != 1)
    FAIL("SIGSTKFLT blocked: %d; SIGURG blocked again: %d; SIGURG delivered: %d",
         sigismember(&after_unblocking, SIGSTKFLT), sigismember(&after_nested, SIGURG), nested_calls);
  burn(250);
  return ok();
}
