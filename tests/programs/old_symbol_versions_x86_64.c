// Calls each version of the functions whose first version behaves differently: a timer's id was an int, and a
// file without #! was given to the shell.
// expect: main;burn
#include "common.h"

#include <spawn.h>
#include <sys/stat.h>

int first_timer_create(clockid_t, struct sigevent*, int*);
int first_timer_settime(int, int, const struct itimerspec*, struct itimerspec*);
__typeof__(timer_create) second_timer_create;
__typeof__(posix_spawn) first_posix_spawn;
__asm__(
    ".symver first_timer_create, timer_create@GLIBC_2.2.5\n"
    ".symver first_timer_settime, timer_settime@GLIBC_2.2.5\n"
    ".symver second_timer_create, timer_create@GLIBC_2.3.3\n"
    ".symver first_posix_spawn, posix_spawn@GLIBC_2.2.5");

static void await_alarm(void) {
  const sigset_t alarm = only(SIGALRM);
  CHECK(sigtimedwait(&alarm, NULL, &(struct timespec){20, 0}) == SIGALRM);
}

int main(int argc, char** argv) {
  const struct itimerspec soon = {.it_value = {0, 1000000}};
  change_mask(SIG_BLOCK, SIGALRM);
  int ids[2] = {-1, -1};
  CHECK(first_timer_create(CLOCK_MONOTONIC, NULL, ids) == 0 && ids[1] == -1);
  CHECK(first_timer_settime(ids[0], 0, &soon, NULL) == 0);
  await_alarm();
  for (int i = 0; i < 2; i++) {
    timer_t timer;
    CHECK((i ? second_timer_create : timer_create)(CLOCK_MONOTONIC, NULL, &timer) == 0);
    CHECK(timer_settime(timer, 0, &soon, NULL) == 0);
    await_alarm();
  }

  char path[] = "/tmp/plain-script-XXXXXX";
  const int fd = mkstemp(path);
  CHECK(argc == 1 && write(fd, "exit 0\n", 7) == 7 && fchmod(fd, 0700) == 0 && close(fd) == 0);
  pid_t pid;
  CHECK(posix_spawn(&pid, path, NULL, NULL, argv, environ) == ENOEXEC);
  CHECK(first_posix_spawn(&pid, path, NULL, NULL, argv, environ) == 0);
  reap(pid);
  CHECK(unlink(path) == 0);
  // A function of a later libc must not seem to be there.
  CHECK((dlsym(RTLD_DEFAULT, "pidfd_spawn") != NULL) == (dlsym(RTLD_DEFAULT, "pidfd_getpid") != NULL));
  burn(60);
  return ok();
}
