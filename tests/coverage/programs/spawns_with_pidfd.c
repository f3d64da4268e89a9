// Starts /bin/true with this environment and /bin/echo with none.
#include "tests/programs/common.h"

#include <spawn.h>

// NOLINTNEXTLINE(readability-redundant-declaration): glibc declares it from 2.39
int pidfd_spawn(int*, const char*, const posix_spawn_file_actions_t*, const posix_spawnattr_t*, char* const*,
                char* const*);

static void spawn(const char* path, char** environment) {
  int pidfd;
  siginfo_t end;
  CHECK(pidfd_spawn(&pidfd, path, NULL, NULL, (char*[]){"echo", "ok", NULL}, environment) == 0);
  CHECK(waitid(P_PIDFD, pidfd, &end, WEXITED) == 0 && end.si_status == 0);
}

int main(void) {
  spawn("/bin/true", environ);
  spawn("/bin/echo", (char*[]){NULL});
}
