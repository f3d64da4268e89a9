// Locks all its memory, present and future, as real-time programs do. That must succeed within an ordinary
// user's limit, and lock no more than the program's own.
#include "tests/programs/common.h"

static long status_kb(const char* format) {
  long kb = -1;
  FILE* status = fopen("/proc/self/status", "r");
  CHECK(status);
  for (char line[200]; fgets(line, sizeof line, status);) sscanf(line, format, &kb);
  fclose(status);
  return kb;
}

NOINLINE static void* locked_work(void* argument) {
  burn(100);
  KEEP();
  return argument;
}

int main(void) {
  if (mlockall(MCL_CURRENT | MCL_FUTURE) != 0) FAIL("mlockall: %s", strerror(errno));
  CHECK(status_kb("VmLck: %ld") > 1000);
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 256 << 10);
  CHECK(pthread_create(&thread, &attributes, locked_work, NULL) == 0 && pthread_join(thread, NULL) == 0);
  const long resident = status_kb("VmHWM: %ld");
  if (resident > 12000) FAIL("%ld KB were resident", resident);
  return ok();
}
