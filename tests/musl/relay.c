// usage: relay [WAY PROGRAM]...
// Computes in the function WORK, says which build of the library it has, and runs PROGRAM in that way with
// the other arguments.
#include "tests/programs/common.h"

#include <link.h>
#include <spawn.h>
#include <sys/syscall.h>

NOINLINE static void* WORK(void* unused) {
  burn(40);
  KEEP();
  return unused;
}

static int say_library(struct dl_phdr_info* module, size_t size, void* unused) {
  (void)size, (void)unused;
  const char* name = strstr(module->dlpi_name, "/libprof");
  if (name) dprintf(STDOUT_FILENO, "%s ", name + 1);
  return 0;
}

int main(int argc, char** argv) {
  CHECK(pthread_join(start_thread(WORK, NULL), NULL) == 0);
  dl_iterate_phdr(say_library, NULL);
  if (argc < 3) return 0;
  const char* way = argv[1];
  char** next = argv + 2;
  char line[4096] = "";
  for (char** word = next; *word; word++) strcat(strcat(line, " "), *word);
  pid_t pid = 0;
  if (!strcmp(way, "system")) return system(line) != 0;
  if (!strcmp(way, "popen")) return pclose(popen(line, "w")) != 0;
  if (!strcmp(way, "execvp")) return execvp(*next, next);
  if (!strcmp(way, "syscall")) return (int)syscall(SYS_execveat, AT_FDCWD, *next, next, environ, 0);
  if (!strcmp(way, "posix_spawn")) CHECK(posix_spawn(&pid, *next, NULL, NULL, next, environ) == 0);
  if (!strcmp(way, "vfork") && (pid = vfork()) == 0) _exit(execv(*next, next));
  reap(pid);
  return 0;
}
