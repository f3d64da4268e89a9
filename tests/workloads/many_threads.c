// Runs 200 threads at once, each for a different time in a function of its own, w100 to w299.
// Prints each function's name and true CPU seconds.
#include <pthread.h>
#include <stdio.h>

#include "workload.h"

#define TEN(M, n) M(n##0) M(n##1) M(n##2) M(n##3) M(n##4) M(n##5) M(n##6) M(n##7) M(n##8) M(n##9)
#define FIFTY(M, a, b, c, d, e) TEN(M, a) TEN(M, b) TEN(M, c) TEN(M, d) TEN(M, e)
#define HUNDRED(M, n) FIFTY(M, n##0, n##1, n##2, n##3, n##4) FIFTY(M, n##5, n##6, n##7, n##8, n##9)

#define DEFINE_WORK(n) \
  NOINLINE void w##n(long steps) { spin(steps); }
HUNDRED(DEFINE_WORK, 1)
HUNDRED(DEFINE_WORK, 2)

struct Worker {
  void (*work)(long);
  pthread_t thread;
  long cpu_ns;
};

enum { THREADS = 200 };
#define LIST_WORK(n) {.work = w##n},
static struct Worker workers[THREADS] = {HUNDRED(LIST_WORK, 1) HUNDRED(LIST_WORK, 2)};
static pthread_barrier_t all_started;

static void* run(void* argument) {
  struct Worker* worker = argument;
  pthread_barrier_wait(&all_started);
  const long start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
  worker->work((worker - workers + 1) * 90000);
  worker->cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
  return NULL;
}

int main(void) {
  pthread_barrier_init(&all_started, NULL, THREADS);
  for (int i = 0; i < THREADS; i++) {
    if (pthread_create(&workers[i].thread, NULL, run, &workers[i])) return 1;
  }
  for (int i = 0; i < THREADS; i++) pthread_join(workers[i].thread, NULL);
  for (int i = 0; i < THREADS; i++) printf("w%d %.9f\n", 100 + i, to_seconds(workers[i].cpu_ns));
  return 0;
}
