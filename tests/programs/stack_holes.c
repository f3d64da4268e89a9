// Makes a page inside a live frame inaccessible in several ways, and computes below it. Each way runs in a
// child.
// expect: guarded_work;burn
// forbid: [truncated];burn
#include "common.h"

#include <sys/syscall.h>

enum { WAYS = 8, GUARD_INSTALL = 102 };  // since Linux 6.13
static const char* const ways[] = {"mprotect from another thread",
                                   "mmap(MAP_FIXED, PROT_NONE)",
                                   "munmap",
                                   "syscall(SYS_mprotect)",
                                   "pkey_mprotect",
                                   "madvise(MADV_GUARD_INSTALL)",
                                   "mprotect",
                                   "another thread, off and on"};
static int way;
static char* page;
static volatile int done;

static void* protect(void* unused) {
  CHECK(mprotect(page, page_bytes(), PROT_NONE) == 0);
  return unused;
}
static void* flicker(void* unused) {
  while (!done)
    CHECK(mprotect(page, page_bytes(), PROT_NONE) == 0 && mprotect(page, page_bytes(), PROT_READ) == 0);
  return unused;
}
static void remap(int p) {
  CHECK(mmap(page, page_bytes(), p, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == page);
}

NOINLINE static void* guarded_work(void* unused) {
  char buffer[4 * page_bytes()];
  USE(buffer);
  page = whole_page_in(buffer + page_bytes());
  if (way == 0) pthread_join(start_thread(protect, NULL), NULL);
  if (way == 1) remap(PROT_NONE);
  if (way == 2) CHECK(munmap(page, page_bytes()) == 0);
  if (way == 3) CHECK(syscall(SYS_mprotect, page, page_bytes(), PROT_NONE) == 0);
  if (way == 4) pkey_mprotect(page, page_bytes(), PROT_NONE, 0);
  if (way == 5) madvise(page, page_bytes(), GUARD_INSTALL);
  if (way == 6) protect(NULL);
  done = 0;
  const pthread_t other = way == 7 ? start_thread(flicker, NULL) : 0;
  burn(60);
  done = 1;
  if (way == 7) pthread_join(other, NULL);
  remap(PROT_READ | PROT_WRITE);
  return unused;
}

int main(void) {
  int failures = 0, status;
  for (way = 0; way < WAYS; way++) {
    pid_t pid = fork();
    if (pid == 0) {
      guarded_work(NULL);  // first as the only thread
      _exit(pthread_join(start_thread(guarded_work, NULL), NULL));
    }
    CHECK(waitpid(pid, &status, 0) == pid);
    if (status) failures++, fprintf(stderr, "%s: status %#x\n", ways[way], status);
  }
  if (failures) FAIL("%d ways ended the process", failures);
  return ok();
}
