// Starts threads that compute briefly and then block, while the main thread sleeps. Prints the
// resident kilobytes with all of them alive, and the CPU seconds that the process used while they were idle.
// usage: idle_threads THREADS SECONDS [STEPS_PER_THREAD]
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/workloads/workload.h"

static pthread_barrier_t all_started;
static pthread_barrier_t released;
static long steps;

NOINLINE static void* idle(void* unused) {
  spin(steps);
  pthread_barrier_wait(&all_started);
  pthread_barrier_wait(&released);
  return unused;
}

static long resident_kilobytes(void) {
  FILE* file = fopen("/proc/self/smaps_rollup", "r");
  if (!file) exit(1);
  long kilobytes = 0;
  for (char line[256]; fgets(line, sizeof line, file);) {
    if (strncmp(line, "Rss:", 4) == 0) kilobytes = strtol(line + 4, NULL, 10);
  }
  fclose(file);
  return kilobytes;
}

static void sleep_ns(long ns) {
  struct timespec left = {ns / 1000000000, ns % 1000000000};
  while (nanosleep(&left, &left) != 0) continue;
}

int main(int argc, char** argv) {
  enum { MOST_THREADS = 8000, STACK_BYTES = 256 << 10, SETTLE_NS = 100000000 };
  static pthread_t threads[MOST_THREADS];
  const long count = argc > 2 ? strtol(argv[1], NULL, 10) : -1;
  if (count < 0 || count > MOST_THREADS) return 2;
  steps = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
  pthread_barrier_init(&all_started, NULL, count + 1);
  pthread_barrier_init(&released, NULL, count + 1);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  for (long i = 0; i < count; i++) {
    if (pthread_create(&threads[i], &attributes, idle, NULL)) return 1;
  }
  spin(100000000);  // so that the main thread's ring has been used
  pthread_barrier_wait(&all_started);
  sleep_ns(SETTLE_NS);

  const long before = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
  sleep_ns((long)(strtod(argv[2], NULL) * 1e9));
  const long idle_cpu = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - before;
  printf("%ld %.6f\n", resident_kilobytes(), to_seconds(idle_cpu));

  pthread_barrier_wait(&released);
  for (long i = 0; i < count; i++) pthread_join(threads[i], NULL);
  return 0;
}
