// Holds a value in errno across a long computation that makes no calls,
// and expects errno to be zero when main begins.
// expect: main;compute
#include "common.h"

NOINLINE static void compute(void) {
  volatile int* error = &errno;
  CHECK(close(-1) < 0);
  for (int i = 0; i < 5000000; i++)
    if (*error != EBADF) FAIL("errno changed from EBADF to: %s", strerror(*error));
}

int main(void) {
  if (errno) FAIL("errno at the start of main is: %s", strerror(errno));
  while (cpu_us() < 400000) compute();
  return ok();
}
