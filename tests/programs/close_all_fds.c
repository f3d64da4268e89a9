// Closes every inherited descriptor above 2 and reuses the numbers for its own files, which
// nothing else may then read, write or close. Later work runs in a new thread.
// expect: worker;burn
#include "common.h"

#include <sys/stat.h>

enum { FILES = 40 };

NOINLINE static void* worker(void* arg) {
  burn(300);
  KEEP();
  return arg;
}

int main(void) {
  int fd[FILES];
  struct stat was[FILES], now;
  burn(100);
  closefrom(3);
  for (int i = 0; i < FILES; i++) {
    fd[i] = memfd_create("data", 0);
    if (fd[i] != 3 + i) FAIL("got descriptor %d, expected %d", fd[i], 3 + i);
    CHECK(pwrite(fd[i], "payload", 7, 0) == 7 && fstat(fd[i], &was[i]) == 0);
  }
  pthread_join(start_thread(worker, NULL), NULL);
  for (int i = 0; i < FILES; i++) {
    char text[16] = "";
    if (fstat(fd[i], &now) || now.st_ino != was[i].st_ino)
      FAIL("descriptor %d was closed or replaced", fd[i]);
    long at = lseek(fd[i], 0, SEEK_CUR);
    if (at != 0) FAIL("descriptor %d was read or written: offset %ld", fd[i], at);
    if (read(fd[i], text, 15) != 7 || strcmp(text, "payload") != 0)
      FAIL("descriptor %d changed contents", fd[i]);
  }
  return ok();
}
