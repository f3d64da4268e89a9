// changing_stacks DEPTH PATHS MS [THREADS]: spins for MS milliseconds of the process's CPU time under DEPTH
// frames that change all the time, as those of a compiler or a query engine do. It chooses among PATHS call
// paths, or with 0 never the same one twice.
#include <pthread.h>
#include <stdlib.h>

#include "workload.h"

typedef void Level(int depth, unsigned long path);
static Level* levels[8];
static int most_depth;
static long paths, end_ns;

#define LEVEL(k)                                                 \
  NOINLINE static void level##k(int depth, unsigned long path) { \
    volatile char frame[200];                                    \
    __asm__ volatile("" : : "r"(frame) : "memory");              \
    frame[0] = (char)(depth + (k));                              \
    path = path * 6364136223846793005UL + 1442695040888963407UL; \
    depth ? levels[path >> 61](depth - 1, path) : spin(20000);   \
    frame[1] = 0;                                                \
  }
LEVEL(0)
LEVEL(1)
LEVEL(2)
LEVEL(3)
LEVEL(4)
LEVEL(5)
LEVEL(6)
LEVEL(7)

static Level* levels[8] = {level0, level1, level2, level3, level4, level5, level6, level7};

static void* run(void* unused) {
  unsigned long seed = 88172645463325252UL + pthread_self();
  for (long i = 0; i % 64 || clock_ns(CLOCK_PROCESS_CPUTIME_ID) < end_ns; i++) {
    seed ^= seed << 13, seed ^= seed >> 7, seed ^= seed << 17;
    level0(most_depth, paths ? seed % paths : seed);
  }
  return unused;
}

int main(int argc, char** argv) {
  if (argc != 4 && argc != 5) return 2;
  most_depth = atoi(argv[1]);
  paths = atol(argv[2]);
  end_ns = atol(argv[3]) * 1000000;
  for (int threads = argc == 5 ? atoi(argv[4]) : 1; threads > 1; threads--) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, NULL)) return 1;
  }
  run(NULL);
  return 0;
}
