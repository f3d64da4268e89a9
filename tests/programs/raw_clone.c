// Makes children with the clone system call, which runs no fork handlers: one with a copy of the memory,
// and one that shares the memory and thread-local storage. Neither may write to the parent's samples.
// expect: main;afterwards;burn
#include "common.h"

#include <sched.h>
#include <sys/syscall.h>

enum { STACK = 64 << 10 };

static void* thread_in_copy(void* arg) {
  burn(20);
  return arg;
}

static int sharing_child(void* arg) {
  signal(SIGURG, SIG_IGN);
  burn(20);
  return arg != NULL;
}

NOINLINE static void afterwards(void) {
  burn(80);
  KEEP();
}

int main(void) {
  burn(10);
  pid_t pid = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
  if (pid == 0) {
    pthread_join(start_thread(thread_in_copy, NULL), NULL);
    burn(20);
    exit(0);
  }
  reap(pid);
  reap(clone(sharing_child, guarded(STACK) + STACK, CLONE_VM | SIGCHLD, NULL));
  if (signal(SIGURG, SIG_DFL) != SIG_DFL) FAIL("the child's signal action reached the parent");
  afterwards();
  return ok();
}
