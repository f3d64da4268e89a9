// Is stopped and continued while it waits. It has no handler, so the kernel restarts each wait without a
// word, and a sample that is due just then must not turn that into EINTR. Many descriptors make that likely.
// expect: main;wait_often
#include "common.h"

#include <sys/syscall.h>

enum { DESCRIPTORS = 900 };

// Inline, since later versions of glibc hide a call's number.
NOINLINE static void wait_often(int fd) {
  static struct pollfd waits[DESCRIPTORS];
  for (int i = 0; i < DESCRIPTORS; i++) waits[i] = (struct pollfd){fd, POLLIN, 0};
  for (const long long end = cpu_us() + 200000; cpu_us() < end;) {
    long result;
    struct timespec timeout = {0, 1000000};
    register void* no_mask __asm__("r10") = NULL;
    __asm__ volatile("movl %1, %%eax\n syscall"
                     : "=&a"(result)
                     : "i"(SYS_ppoll), "D"(waits), "S"(DESCRIPTORS), "d"(&timeout), "r"(no_mask)
                     : "rcx", "r11", "memory");
    if (result != 0) FAIL("ppoll gave %ld", result);
  }
}

int main(void) {
  int never[2], status = 0;
  CHECK(pipe(never) == 0);
  const pid_t pid = fork();
  if (pid == 0) wait_often(never[0]), _exit(0);
  while (waitpid(pid, &status, WNOHANG) == 0)
    CHECK(kill(pid, SIGSTOP) == 0 && usleep(100) == 0 && kill(pid, SIGCONT) == 0 && usleep(500) == 0);
  CHECK(status == 0);
  return ok();
}
