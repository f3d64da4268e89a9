// Overflows a thread's stack on purpose and recovers in a SIGSEGV handler on its own alternate stack, as
// language runtimes do. It computes all the way down, so samples land next to the guard page.
// expect: worker;plunge;spin
#include "common.h"

#include <setjmp.h>

enum { ALTERNATE = 64 << 10, STACK = 128 << 10, ROUNDS = 20 };
static sigjmp_buf resume;
static char* alternate;
static volatile int overflows, bottomless = 1;

static void on_overflow(int sig) {
  char here;
  if (&here < alternate || &here >= alternate + ALTERNATE) FAIL("the handler is not on its alternate stack");
  overflows++;
  siglongjmp(resume, sig);
}

NOINLINE static void plunge(void) {
  char frame[256];
  USE(frame);
  spin(30000);
  if (bottomless) plunge();
  USE(frame);
}

NOINLINE static void* worker(void* unused) {
  (void)unused;
  CHECK(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = ALTERNATE}, NULL) == 0);
  sigsetjmp(resume, 1);
  if (overflows < ROUNDS) plunge();
  return NULL;
}

int main(void) {
  pthread_attr_t attributes;
  pthread_t thread;
  alternate = guarded(ALTERNATE);
  handle(SIGSEGV, on_overflow, SA_ONSTACK);
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK);
  CHECK(pthread_create(&thread, &attributes, worker, NULL) == 0 && pthread_join(thread, NULL) == 0);
  CHECK(overflows == ROUNDS);
  return ok();
}
