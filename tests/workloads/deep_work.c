// Does the same work near the top of its stack and under 6 MB of recursion, and prints the ratio of the
// times. It has had a second thread, as most programs have, which makes its stack costlier to read. usage:
// deep_work FRAME_BYTES
#include <alloca.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "workload.h"

NOINLINE static long work(void) {
  const long start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
  unsigned long value = 3;
  // A chain of multiplications takes the same time whatever shares the core.
  for (long i = 0; i < 600000000; i++) {
    value *= value;
    __asm__ volatile("" : "+r"(value));
  }
  return clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
}

NOINLINE static long descend(long bytes, long frame_bytes) {
  volatile char* frame = alloca(frame_bytes);
  frame[0] = 0;
  return (bytes > 0 ? descend(bytes - frame_bytes - 32, frame_bytes) : work()) + frame[0];
}

static void* nothing(void* unused) { return unused; }

int main(int argc, char** argv) {
  pthread_t thread;
  if (argc != 2 || pthread_create(&thread, NULL, nothing, NULL) != 0 || pthread_join(thread, NULL) != 0)
    return 1;
  const long frame_bytes = strtol(argv[1], NULL, 10);
  const long shallow_ns = descend(0, frame_bytes);
  printf("%.3f\n", (double)descend(6000000, frame_bytes) / (double)shallow_ns);
}
