// Stops its parent, the collector, and starts many programs, each of which leaves descriptors in flight. The
// kernel counts those for the whole user, and then it passes one of its own.
#include "tests/programs/common.h"

#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>

int main(void) {
  CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){1024, 1024}) == 0 && kill(getppid(), SIGSTOP) == 0);
  for (int i = 0; i < 1100; i++) {
    pid_t pid;
    if (posix_spawn(&pid, "/bin/true", NULL, NULL, (char*[]){"true", NULL}, environ) == 0)
      waitpid(pid, NULL, 0);
  }
  int pair[2];
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
  struct msghdr message = {.msg_iov = &(struct iovec){"x", 1},
                           .msg_iovlen = 1,
                           .msg_control = control,
                           .msg_controllen = sizeof control};
  *(struct cmsghdr*)control = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
  const int passed = socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0 && sendmsg(pair[0], &message, 0) == 1;
  CHECK(kill(getppid(), SIGCONT) == 0 && passed);
  return ok();
}
