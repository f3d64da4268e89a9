// Holds a POSIX record lock on a script, and runs the script. Closing any descriptor of a file drops the
// process's locks on it, so nothing may open and close that file in this process.
// expect: main;burn
#include "common.h"

#include <spawn.h>
#include <sys/stat.h>

int main(void) {
  char path[] = "/tmp/locked-script-XXXXXX", *arguments[] = {path, NULL};
  int fd = mkstemp(path);
  CHECK(write(fd, "#!/bin/sh\n", 10) == 10 && fchmod(fd, 0700) == 0 && close(fd) == 0);
  CHECK((fd = open(path, O_RDONLY | O_CLOEXEC)) >= 0);
  CHECK(fcntl(fd, F_SETLK, &(struct flock){.l_type = F_RDLCK}) == 0);
  pid_t pid;
  CHECK(posix_spawn(&pid, path, NULL, NULL, arguments, environ) == 0);
  reap(pid);
  struct flock holder = {.l_type = F_WRLCK};
  CHECK(fcntl(fd, F_OFD_GETLK, &holder) == 0 && unlink(path) == 0);
  if (holder.l_type != F_RDLCK) FAIL("the lock is gone");
  burn(60);
  return ok();
}
