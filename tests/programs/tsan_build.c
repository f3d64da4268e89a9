// Is built with ThreadSanitizer, which wraps sigaction and pthread_create and holds
// asynchronous signals back until the next library call, when their saved context is stale.
// flags: -fsanitize=thread
// expect: worker;crunch
#include "common.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int finished;

NOINLINE static void crunch(void) {
  for (int i = 0; i < 10000000; i++) __asm__ volatile("" : "+r"(i));
}

NOINLINE static void* worker(void* arg) {
  while (cpu_us() < 200000) crunch();
  pthread_mutex_lock(&lock);
  finished++;
  pthread_mutex_unlock(&lock);
  return arg;
}

int main(void) {
  pthread_t a = start_thread(worker, NULL), b = start_thread(worker, NULL);
  pthread_join(a, NULL);
  pthread_join(b, NULL);
  CHECK(finished == 2);
  return ok();
}
