// Makes a page in the middle of its own stack unreadable, as a guard for a coroutine stack carved out of a
// local array, and computes below it.
// expect: below_guard;burn
#include "common.h"

#include <stdint.h>

NOINLINE static void below_guard(void) {
  burn(60);
  KEEP();
}

NOINLINE static void* with_guard(void* arg) {
  const size_t page = sysconf(_SC_PAGESIZE);
  char area[3 * page];
  char* guard = area + page - (uintptr_t)area % page;
  burn(10);
  CHECK(mprotect(guard, page, PROT_NONE) == 0);
  below_guard();
  CHECK(mprotect(guard, page, PROT_READ | PROT_WRITE) == 0);
  return arg;
}

int main(void) {
  with_guard(NULL);
  pthread_join(start_thread(with_guard, NULL), NULL);
  return ok();
}
