// A service with one leak, beside a cache that fills once, a batch that is freed now and then, and
// temporaries. usage: leaking_service REQUESTS [MICROSECONDS BETWEEN THEM]
//
// It prints "ready" once the cache is full. Each request leaks 100,000 bytes. With 0 requests it only waits.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SITE __attribute__((noinline))
enum { BLOCK = 1000, CACHE_BLOCKS = 20000, BATCH_REQUESTS = 20, BLOCKS_A_REQUEST = 100 };

static void* volatile cache[CACHE_BLOCKS];
static void* volatile batch[BATCH_REQUESTS][BLOCKS_A_REQUEST];
static void* volatile latest;

SITE static void fill_cache(void) {
  for (int i = 0; i < CACHE_BLOCKS; i++) cache[i] = malloc(BLOCK);
}

SITE static void add_to_batch(long request) {
  for (int i = 0; i < BLOCKS_A_REQUEST; i++) batch[request % BATCH_REQUESTS][i] = malloc(4 * (size_t)BLOCK);
  if (request % BATCH_REQUESTS != BATCH_REQUESTS - 1) return;
  for (int row = 0; row < BATCH_REQUESTS; row++) {
    for (int i = 0; i < BLOCKS_A_REQUEST; i++) free(batch[row][i]);
  }
}

SITE static void use_temporaries(void) {
  for (int i = 0; i < 5 * BLOCKS_A_REQUEST; i++) {
    latest = malloc(BLOCK);
    free(latest);
  }
}

SITE static void remember_session(void) {
  for (int i = 0; i < BLOCKS_A_REQUEST; i++) latest = malloc(BLOCK);
}

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  const long requests = strtol(argv[1], NULL, 10);
  const long pause_us = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
  fill_cache();
  puts("ready");
  fflush(stdout);
  if (requests == 0) pause();
  for (long request = 0; request < requests; request++) {
    add_to_batch(request);
    use_temporaries();
    remember_session();
    if (pause_us > 0) usleep((useconds_t)pause_us);
  }
  for (int i = 0; i < CACHE_BLOCKS; i++) free(cache[i]);
  return 0;
}
