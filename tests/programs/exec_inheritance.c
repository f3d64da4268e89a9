// Starts programs with SIGURG blocked, ignored or neither. Each, with the preload or without, must inherit
// exactly that, with nothing pending.
// expect: main;before_exec;burn
#include "common.h"

#include <spawn.h>

enum { BLOCKED = 1, IGNORED = 2, CLEAN_ENVIRONMENT = 4, SPAWNED = 8, CASES = 16 };

static int inspect(long how) {
  burn(2);
  const int ignored = signal(SIGURG, SIG_DFL) == SIG_IGN;
  if (is_blocked(SIGURG) != !!(how & BLOCKED)) FAIL("case %ld: the mask differs", how);
  if (ignored != !!(how & IGNORED)) FAIL("case %ld: the action differs", how);
  return 0;
}

NOINLINE static void before_exec(void) {
  burn(8);
  KEEP();
}

int main(int argc, char** argv) {
  if (argc > 1) return is_pending(SIGURG) || inspect(strtol(argv[1], NULL, 10));
  for (int how = 0; how < CASES; how++) {
    char number[16];
    snprintf(number, sizeof number, "%d", how);
    char *arguments[] = {argv[0], number, NULL}, *nothing[] = {NULL};
    char** environment = how & CLEAN_ENVIRONMENT ? nothing : environ;
    change_mask(how & BLOCKED ? SIG_BLOCK : SIG_UNBLOCK, SIGURG);
    signal(SIGURG, how & IGNORED ? SIG_IGN : SIG_DFL);
    pid_t pid;
    if (how & SPAWNED) {
      before_exec();
      CHECK(posix_spawn(&pid, "/proc/self/exe", NULL, NULL, arguments, environment) == 0);
    } else if ((pid = fork()) == 0) {
      before_exec();
      execve("/proc/self/exe", arguments, environment);
      _exit(127);
    }
    reap(pid);
  }
  return ok();
}
