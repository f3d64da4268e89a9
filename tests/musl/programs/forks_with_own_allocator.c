// Replaces malloc, which musl's pthread_atfork would call before it is ready, and then forks in each of
// libc's ways. It also looks for functions that musl lacks.
// flags: -fno-builtin -rdynamic
// expect: forked;burn
// expect: on_terminal;burn
// expect: as_daemon;burn
#include "tests/programs/common.h"

#include <pty.h>

static _Alignas(16) char heap[1 << 20];
static char* unused;

void* malloc(size_t size) {
  if (!unused) _exit(3);
  return (unused += (size + 15) & ~15UL) - ((size + 15) & ~15UL);
}
void free(void* memory) { (void)memory; }

#define WORK(name, ms)              \
  NOINLINE static void name(void) { \
    burn(ms);                       \
    _exit(0);                       \
  }
WORK(forked, 40)
WORK(on_terminal, 41)
WORK(as_daemon, 42)

int main(void) {
  unused = heap;
  const char* lacking[] = {"dlmopen", "execveat", "pidfd_spawn", "ssignal", "sysv_signal"};
  for (size_t i = 0; i < sizeof lacking / sizeof *lacking; i++) {
    if (dlsym(RTLD_DEFAULT, lacking[i]) && !dlsym(load("libc.so"), lacking[i])) FAIL("found %s", lacking[i]);
  }
  int terminal, end[2];
  pid_t pid = fork();
  if (pid == 0) forked();
  reap(pid);
  if ((pid = forkpty(&terminal, NULL, NULL, NULL)) == 0) on_terminal();
  reap(pid);
  CHECK(pipe(end) == 0);
  if ((pid = fork()) == 0 && daemon(1, 1) == 0) as_daemon();
  reap(pid);
  CHECK(close(end[1]) == 0 && read(end[0], heap, 1) == 0);
  return ok();
}
