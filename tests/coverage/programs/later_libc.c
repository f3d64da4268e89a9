// The pidfd_spawn of glibc 2.39. Like the real one, it starts the program past every wrapper.
#include "tests/programs/common.h"

#include <gnu/lib-names.h>
#include <spawn.h>
#include <sys/syscall.h>

int pidfd_spawn(int* pidfd, const char* path, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes, char* const* arguments, char* const* environment) {
  __typeof__(&posix_spawn) spawn = dlsym(load(LIBC_SO), "posix_spawn");
  pid_t pid;
  const int error = spawn(&pid, path, actions, attributes, arguments, environment);
  if (error == 0) *pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
  return error;
}
