// Leaves the thread's stack in the way that the argument names.
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "target.h"
#if defined(__x86_64__)
#include "x86_64/switch_stack.h"
#elif defined(__aarch64__)
#include "aarch64/switch_stack.h"
#endif

void on_scratch(void (*function)(void), char* top);
void on_bare_stack(void (*function)(void), char* top);

static volatile int counter;
static ucontext_t scheduler, fiber;

NOINLINE static void leaf(void) { counter++; }

NOINLINE static void work(void) {
  leaf();
  KEEP();
}

static void on_signal(int number) {
  work();
  counter += number;
}

static void fiber_main(void) {
  work();
  swapcontext(&fiber, &scheduler);
  work();
  swapcontext(&fiber, &scheduler);
  KEEP();
}

static void bare_main(void) {
  TRAP();
  _exit(0);
}

static void* thread_main(void* argument) {
  work();
  return argument;
}

#ifdef BOOST_CONTEXT
struct transfer {
  void* context;
  void* data;
};
void* make_fcontext(void* top, size_t size, void (*function)(struct transfer));
struct transfer jump_fcontext(void* context, void* data);

static void boost_main(struct transfer from) {
  for (;;) {
    work();
    from = jump_fcontext(from.context, NULL);
  }
}
#endif

int main(int count, char** arguments) {
  const char* way = arguments[count - 1];
  char* stack = separate_stack();
  if (strcmp(way, "scratch") == 0) on_scratch(work, stack + STACK_BYTES);
  if (strcmp(way, "bare") == 0) on_bare_stack(bare_main, stack + STACK_BYTES);
  if (strcmp(way, "signal") == 0) {
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK_BYTES}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    kill(getpid(), SIGUSR1);
  }
  if (strcmp(way, "ucontext") == 0) {
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    makecontext(&fiber, fiber_main, 0);
    swapcontext(&scheduler, &fiber);
    swapcontext(&scheduler, &fiber);
  }
  if (strcmp(way, "thread") == 0) {
    pthread_t thread;
    pthread_create(&thread, NULL, thread_main, NULL);
    pthread_join(thread, NULL);
  }
#ifdef BOOST_CONTEXT
  void* context = make_fcontext(stack + STACK_BYTES, STACK_BYTES, boost_main);
  for (int round = 0; round < 2; round++) context = jump_fcontext(context, NULL).context;
#endif
  return 0;
}
