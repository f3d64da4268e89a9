// Waits in known ways. Where it ends by itself, it prints each function's name and true wall seconds.
// usage: waits mix|locks|contend|deadlock|hidden|labels
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "preload/prof.h"
#include "tests/workloads/workload.h"

#define TIMED(total, call)                        \
  do {                                            \
    const long start = clock_ns(CLOCK_MONOTONIC); \
    call;                                         \
    (total) += clock_ns(CLOCK_MONOTONIC) - start; \
  } while (0)

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t second = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both;

// Also keeps the call before it from becoming a jump.
static void require(int condition) {
  if (!condition) exit(1);
}

static pthread_t start_thread(void* (*run)(void*)) {
  pthread_t thread;
  require(pthread_create(&thread, NULL, run, NULL) == 0);
  return thread;
}

NOINLINE static void nap(long ms) { require(nanosleep(&(struct timespec){0, ms * 1000000}, NULL) == 0); }

NOINLINE static void poll_under_array(int count, int ms) {
  struct pollfd descriptors[count];
  for (int i = 0; i < count; i++) descriptors[i] = (struct pollfd){.fd = -1};
  require(poll(descriptors, count, ms) == 0);
}

NOINLINE static void compute(clockid_t clock, long ms) {
  for (const long end = clock_ns(clock) + ms * 1000000; clock_ns(clock) < end;) spin(20000);
}

NOINLINE static void mix(void) {
  long napping = 0, polling = 0, computing = 0;
  for (int i = 0; i < 15; i++) {
    TIMED(napping, nap(60));
    TIMED(polling, poll_under_array(i + 1, 100));
    TIMED(computing, compute(CLOCK_MONOTONIC, 40));
  }
  printf("nap %f\npoll_under_array %f\ncompute %f\n", to_seconds(napping), to_seconds(polling),
         to_seconds(computing));
}

enum { LOCK_ROUNDS = 12 };

NOINLINE static void take_first(void) { require(pthread_mutex_lock(&first) == 0); }
NOINLINE static void take_second(void) { require(pthread_mutex_lock(&second) == 0); }

static void* hold_locks(void* unused) {
  for (int i = 0; i < LOCK_ROUNDS; i++) {
    pthread_mutex_lock(&first);
    pthread_mutex_lock(&second);
    pthread_barrier_wait(&both);
    nap(150);
    pthread_mutex_unlock(&first);
    nap(50);
    pthread_mutex_unlock(&second);
    pthread_barrier_wait(&both);
  }
  return unused;
}

NOINLINE static void locks(void) {
  const pthread_t holder = start_thread(hold_locks);
  long for_first = 0, for_second = 0;
  for (int i = 0; i < LOCK_ROUNDS; i++) {
    pthread_barrier_wait(&both);
    TIMED(for_first, take_first());
    TIMED(for_second, take_second());
    pthread_mutex_unlock(&first);
    pthread_mutex_unlock(&second);
    pthread_barrier_wait(&both);
  }
  pthread_join(holder, NULL);
  printf("take_first %f\ntake_second %f\n", to_seconds(for_first), to_seconds(for_second));
}

static long contended[2];

static void* compete(void* unused) {
  TIMED(contended[1], compute(CLOCK_THREAD_CPUTIME_ID, 300));
  return unused;
}

// Two threads share one CPU.
NOINLINE static void contend(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  require(sched_setaffinity(0, sizeof one, &one) == 0);
  const pthread_t rival = start_thread(compete);
  TIMED(contended[0], compute(CLOCK_THREAD_CPUTIME_ID, 300));
  pthread_join(rival, NULL);
  printf("compute %f\n", to_seconds(contended[0] + contended[1]));
}

static void* lock_backwards(void* unused) {
  pthread_mutex_lock(&second);
  pthread_barrier_wait(&both);
  take_first();
  return unused;
}

NOINLINE static void* idle_in_pool(void* unused) {
  require(pause() == 0);
  return unused;
}

NOINLINE static void deadlock(void) {
  for (int i = 0; i < 3; i++) start_thread(idle_in_pool);
  start_thread(lock_backwards);
  pthread_mutex_lock(&first);
  pthread_barrier_wait(&both);
  printf("%d\n", getpid());
  fflush(stdout);
  take_second();
  require(0);
}

NOINLINE static void hidden(void) {
  require(prctl(PR_SET_DUMPABLE, 0) == 0);
  nap(500);
  compute(CLOCK_THREAD_CPUTIME_ID, 200);
  nap(500);
}

NOINLINE static void labels(void) {
  long labelled = 0;
  prof_set_process_label("step", "other");
  nap(400);
  prof_set_label("step", "fetch");
  TIMED(labelled, poll_under_array(1, 600));
  prof_pause();
  poll_under_array(1, 600);
  prof_resume();
  printf("poll_under_array %f\n", to_seconds(labelled));
}

int main(int argc, char** argv) {
  require(argc == 2);
  pthread_barrier_init(&both, NULL, 2);
  if (strcmp(argv[1], "mix") == 0) mix();
  if (strcmp(argv[1], "locks") == 0) locks();
  if (strcmp(argv[1], "contend") == 0) contend();
  if (strcmp(argv[1], "deadlock") == 0) deadlock();
  if (strcmp(argv[1], "hidden") == 0) hidden();
  if (strcmp(argv[1], "labels") == 0) labels();
  return 0;
}
