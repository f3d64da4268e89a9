// Its threads unmap their alternate stacks without telling the kernel, and then work in their last
// destructors. Nothing of their own would use that stack again.
// expect: worker;burn
#include "common.h"

#include <limits.h>

enum { STACK = 64 << 10 };
static pthread_key_t key;
static __thread int rounds;

static void last_words(void* value) {
  if (++rounds < PTHREAD_DESTRUCTOR_ITERATIONS) CHECK(pthread_setspecific(key, value) == 0);
  burn(5);
}

NOINLINE static void* worker(void* unused) {
  const stack_t alternate = {.ss_sp = guarded(STACK), .ss_size = STACK};
  CHECK(sigaltstack(&alternate, NULL) == 0 && pthread_setspecific(key, &key) == 0);
  burn(80);
  CHECK(munmap(alternate.ss_sp, STACK) == 0);
  return unused;
}

int main(void) {
  CHECK(pthread_key_create(&key, last_words) == 0);
  for (int i = 0; i < 3; i++) CHECK(pthread_join(start_thread(worker, NULL), NULL) == 0);
  return ok();
}
