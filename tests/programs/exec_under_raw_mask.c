// Computes with every signal blocked by a raw system call, and then becomes a program without the preload
// that unblocks them. Another child gets there by an exec that no wrapper sees.
// expect: main;burn
#include "common.h"

#include <sys/syscall.h>

static void set_raw_mask(unsigned long mask) {
  CHECK(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, 8) == 0);
}

int main(int argc, char** argv) {
  if (argc > 1) {
    set_raw_mask(0);
    burn(150);
    return 0;
  }
  char *arguments[] = {argv[0], "again", NULL}, *nothing[] = {NULL};
  __typeof__(&execve) unwrapped_execve = dlsym(load("libc.so.6"), "execve");
  for (int masked = 0; masked < 2; masked++) {
    const pid_t pid = fork();
    if (pid == 0) {
      burn(masked ? 120 : 5);
      if (masked) set_raw_mask(~0UL), burn(10);
      _exit((masked ? execve : unwrapped_execve)("/proc/self/exe", arguments, nothing));
    }
    reap(pid);
  }
  return ok();
}
