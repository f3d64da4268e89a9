// Spends its time inside large reads of /dev/urandom, which the kernel cuts short
// if a signal becomes pending, while a second thread computes.
// expect: main;fill
#include "common.h"

enum { SIZE = 8 << 20 };

static void* background(void* arg) {
  burn(200);
  return arg;
}

NOINLINE static void fill(int fd, char* buf) {
  ssize_t n = read(fd, buf, SIZE);
  if (n != SIZE) FAIL("read returned %zd of %d bytes", n, SIZE);
}

int main(void) {
  int fd = open("/dev/urandom", O_RDONLY);
  char* buf = malloc(SIZE);
  CHECK(fd >= 0 && buf);
  pthread_t t = start_thread(background, NULL);
  while (cpu_us() < 300000) fill(fd, buf);
  pthread_join(t, NULL);
  return ok();
}
