// Replaces itself through every function of the exec family in turn, each time from a second thread while
// the first still computes.
// expect: main;last_image;burn
#include "common.h"

static const char self[] = "/proc/self/exe";
enum { WAYS = 9 };

static void* replace(void* step_pointer) {
  const long step = *(long*)step_pointer;
  char next[24];
  snprintf(next, sizeof next, "%ld", step + 1);
  char* arguments[] = {"exec_chain", next, NULL};
  burn(5);
  switch (step) {
    case 0:
      execl(self, arguments[0], next, (char*)NULL);
      break;
    case 1:
      execlp(self, arguments[0], next, (char*)NULL);
      break;
    case 2:
      execle(self, arguments[0], next, (char*)NULL, environ);
      break;
    case 3:
      execv(self, arguments);
      break;
    case 4:
      execvp(self, arguments);
      break;
    case 5:
      execvpe(self, arguments, environ);
      break;
    case 6:
      execve(self, arguments, environ);
      break;
    case 7:
      fexecve(open(self, O_RDONLY | O_CLOEXEC), arguments, environ);
      break;
    default:
      execveat(AT_FDCWD, self, arguments, environ, 0);
  }
  FAIL("exec number %ld: %s", step, strerror(errno));
}

NOINLINE static void last_image(void) {
  burn(80);
  KEEP();
}

int main(int argc, char** argv) {
  long step = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
  CHECK(!is_blocked(SIGURG) && !is_pending(SIGURG));
  if (step < WAYS) {
    start_thread(replace, &step);
    for (;;) burn(1);
  }
  last_image();
  return ok();
}
