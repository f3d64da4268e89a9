// Counts its own descriptors, threads and children, at the start, after computing and in a forked child.
// expect: main;work;burn
#include "common.h"

#include <dirent.h>

static int entries(const char* path) {
  DIR* folder = opendir(path);
  CHECK(folder);
  int count = 0;
  for (struct dirent* entry; (entry = readdir(folder));) count += entry->d_name[0] != '.';
  closedir(folder);
  return count;
}

static void inspect(const char* when) {
  const int descriptors = entries("/proc/self/fd") - 1, threads = entries("/proc/self/task");
  if (descriptors != 3) FAIL("%s: %d descriptors are open", when, descriptors);
  if (threads != 1) FAIL("%s: there are %d threads", when, threads);
  if (waitpid(-1, NULL, WNOHANG | __WALL) != -1) FAIL("%s: there is a child", when);
  if (dlerror()) FAIL("%s: dlerror has something to report", when);
  if (is_pending(SIGCHLD)) FAIL("%s: SIGCHLD is pending", when);
}

NOINLINE static void work(void) {
  burn(60);
  KEEP();
}

int main(void) {
  inspect("at the start");
  work();
  inspect("after computing");
  const pid_t pid = fork();
  if (pid == 0) {
    burn(20);
    inspect("in a child");
    _exit(0);
  }
  reap(pid);
  return ok();
}
