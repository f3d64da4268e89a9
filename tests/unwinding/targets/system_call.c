// Calls libc's syscall, which has no frame, in several ways.
#include <sys/syscall.h>
#include <unistd.h>

#include "target.h"

NOINLINE static void once(void) {
  syscall(SYS_getppid);
  KEEP();
}

NOINLINE static long by_tail_call(void) { return syscall(SYS_getppid); }

NOINLINE static void twice(void) {
  syscall(SYS_getpid);
  by_tail_call();
  KEEP();
}

static void by_pointer(void) {
  syscall(SYS_getuid);
  KEEP();
}

NOINLINE static void finish(void) {
  syscall(SYS_exit_group, 0);
  KEEP();
}

int main(void) {
  void (*volatile pointer)(void) = by_pointer;
  once();
  twice();
  pointer();
  finish();
  return 1;
}
