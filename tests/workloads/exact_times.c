// Takes exact CPU times, whatever else the machine does. It follows its arguments in order:
//   parse=MS, score=MS   run that function for so long
//   hash=MS              run `hash` for so long in all, from six callers
//   threads=N            split each later `score` or `nap` among N threads
//   nap=MS               sleep
//   helper=PROGRAM       give the remaining arguments to a child, and learn of its end from a pipe, never by
//   wait ignore_children=1    let the kernel reap such a child
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define SEPARATE __attribute__((noinline)) static

enum { kMostThreads = 16 };

static volatile unsigned long sink;

static double cpu_milliseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

// `salt` keeps the compiler from folding functions into one.
#define BURNER(name, salt)                                 \
  SEPARATE void name(double milliseconds) {                \
    const double end = cpu_milliseconds() + milliseconds;  \
    volatile unsigned long x = 0;                          \
    while (cpu_milliseconds() < end) {                     \
      for (int i = 0; i < 100000; i++) x = x * 3 + (salt); \
    }                                                      \
  }
BURNER(parse, 1)
BURNER(score, 2)
BURNER(hash, 3)

#define CALLER(name, salt)                  \
  SEPARATE void name(double milliseconds) { \
    hash(milliseconds);                     \
    sink = (salt);                          \
  }
CALLER(users, 1)
CALLER(orders, 2)
CALLER(items, 3)
CALLER(carts, 4)
CALLER(tags, 5)
CALLER(logs, 6)

SEPARATE void nap(double milliseconds) {
  usleep((useconds_t)(milliseconds * 1000));
  sink = 7;
}

struct Job {
  void (*work)(double);
  double milliseconds;
};

static void* do_job(void* argument) {
  const struct Job* job = argument;
  job->work(job->milliseconds);
  return NULL;
}

static void share_out(void (*work)(double), double milliseconds, int threads) {
  pthread_t ids[kMostThreads];
  struct Job job = {work, milliseconds / threads};
  for (int i = 0; i < threads; i++) pthread_create(&ids[i], NULL, do_job, &job);
  for (int i = 0; i < threads; i++) pthread_join(ids[i], NULL);
}

static int hand_over(const char* program, char** arguments) {
  int ended[2];
  if (pipe(ended) != 0) return 1;
  if (fork() == 0) _exit(execv(program, arguments));
  close(ended[1]);
  char byte = 0;
  return read(ended[0], &byte, 1) != 0;
}

int main(int argc, char** argv) {
  void (*const callers[])(double) = {users, orders, items, carts, tags, logs};
  int threads = 1;
  for (int i = 1; i < argc; i++) {
    char* value = argv[i];
    const char* step = strsep(&value, "=");
    const double number = value != NULL ? strtod(value, NULL) : 0;
    if (strcmp(step, "parse") == 0) {
      parse(number);
    } else if (strcmp(step, "score") == 0) {
      threads == 1 ? score(number) : share_out(score, number, threads);
    } else if (strcmp(step, "hash") == 0) {
      for (int caller = 0; caller < 6; caller++) callers[caller](number / 6);
    } else if (strcmp(step, "nap") == 0) {
      threads == 1 ? nap(number) : share_out(nap, number, threads);
    } else if (strcmp(step, "threads") == 0 && number >= 1 && number <= kMostThreads) {
      threads = (int)number;
    } else if (strcmp(step, "ignore_children") == 0) {
      signal(SIGCHLD, SIG_IGN);
    } else if (strcmp(step, "helper") == 0 && value != NULL) {
      return hand_over(value, argv + i);
    } else {
      fprintf(stderr, "bad step: %s\n", step);
      return 2;
    }
  }
  return 0;
}
