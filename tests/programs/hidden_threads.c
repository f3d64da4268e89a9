// Works in threads that a pthread_create wrapper sees too early or not at all: one started before
// any library constructor, a C11 thread, and one the C library starts for a timer callback.
// expect: early_thread;burn
// expect: c11_thread;burn
// expect: timer_thread;burn
#include "common.h"

#include <semaphore.h>
#include <threads.h>

static pthread_t early;
static sem_t done;
static _Atomic int in_main;

NOINLINE static void* early_thread(void* arg) {
  while (!in_main) sched_yield();  // glibc 2.28 cannot read a clock before its own initialisation
  burn(150);
  KEEP();
  return arg;
}
NOINLINE static int c11_thread(void* arg) {
  burn(150);
  KEEP();
  return arg != NULL;
}
NOINLINE static void timer_thread(union sigval v) {
  burn(150);
  sem_post(v.sival_ptr);
  KEEP();
}

static void before_constructors(void) { early = start_thread(early_thread, NULL); }
#ifdef __GLIBC__
__attribute__((used, section(".preinit_array"))) static void (*preinit)(void) = before_constructors;
#else  // musl runs nothing earlier
__attribute__((used, section(".init_array"))) static void (*init)(void) = before_constructors;
#endif

int main(void) {
  in_main = 1;
  pthread_join(early, NULL);
  thrd_t t;
  CHECK(thrd_create(&t, c11_thread, NULL) == thrd_success && thrd_join(t, NULL) == thrd_success);
  timer_t timer;
  struct sigevent ev = {
      .sigev_notify = SIGEV_THREAD, .sigev_notify_function = timer_thread, .sigev_value.sival_ptr = &done};
  struct itimerspec soon = {.it_value = {0, 1000000}};
  sem_init(&done, 0, 0);
  CHECK(timer_create(CLOCK_MONOTONIC, &ev, &timer) == 0 && timer_settime(timer, 0, &soon, NULL) == 0);
  while (sem_wait(&done) < 0) continue;
  return ok();
}
