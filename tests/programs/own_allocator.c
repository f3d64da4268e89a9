// Replaces malloc and getenv with versions that are not ready until main has set them up, as shells and
// interpreters do, and then overwrites its environment to make room for a process title.
// flags: -fno-builtin -rdynamic
// expect: worker;burn
#include "common.h"

#include <stdatomic.h>

enum { ALIGNMENT = 16 };
static _Alignas(ALIGNMENT) char heap[1 << 20];
static _Atomic size_t used;
static int ready, early_calls, lookups;

void* malloc(size_t size) {
  early_calls += !ready;
  size = (size / ALIGNMENT + 1) * ALIGNMENT;
  const size_t end = atomic_fetch_add(&used, size) + size;
  return end <= sizeof heap ? heap + end - size : NULL;
}

void* calloc(size_t nmemb, size_t size) { return malloc(nmemb * size); }

void* realloc(void* ptr, size_t size) {
  void* larger = malloc(size);
  return larger && ptr ? memmove(larger, ptr, size) : larger;
}

void free(void* ptr) { (void)ptr; }

char* getenv(const char* name) {
  lookups += *name != 0;
  return NULL;
}

NOINLINE static void* worker(void* arg) {
  burn(80);
  KEEP();
  return arg;
}

int main(void) {
  ready = 1;
  if (early_calls) FAIL("malloc was called %d times before main", early_calls);
  for (char** entry = environ; *entry; entry++) memset(*entry, 'x', strlen(*entry));
  environ = NULL;
  const pid_t pid = fork();
  if (pid == 0) _exit(pthread_join(start_thread(worker, NULL), NULL));
  reap(pid);
  if (lookups) FAIL("getenv was called %d times", lookups);
  return ok();
}
