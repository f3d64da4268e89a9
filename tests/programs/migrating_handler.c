// Preempts a fiber in a signal handler on one thread and resumes it on another, as M:N schedulers do. The
// handler's return must not bring the first thread's signal stack along.
// expect: first;burn
// expect: second;burn
#include "common.h"

#include <ucontext.h>

static ucontext_t fiber, first_scheduler, second_scheduler;
static volatile int preempted;

static void preempt(int sig) { CHECK(sig == SIGUSR1 && swapcontext(&fiber, &first_scheduler) == 0); }

static void fiber_main(void) {
  raise(SIGUSR1);
  setcontext(&second_scheduler);
}

NOINLINE static void* first(void* unused) {
  CHECK(getcontext(&fiber) == 0);
  fiber.uc_stack = (stack_t){.ss_sp = guarded(1 << 18), .ss_size = 1 << 18};
  makecontext(&fiber, fiber_main, 0);
  CHECK(swapcontext(&first_scheduler, &fiber) == 0);
  preempted = 1;
  burn(60);
  return unused;
}

NOINLINE static void* second(void* unused) {
  CHECK(swapcontext(&second_scheduler, &fiber) == 0);
  burn(200);
  return unused;
}

int main(void) {
  CHECK(signal(SIGUSR1, preempt) == SIG_DFL);
  const pthread_t one = start_thread(first, NULL);
  while (!preempted) usleep(100);
  const pthread_t other = start_thread(second, NULL);
  CHECK(pthread_join(one, NULL) == 0 && pthread_join(other, NULL) == 0);
  return ok();
}
