#include "preload/handler/state.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "preload/handler/system_call.h"

namespace prof {

constinit ProcessState g_process{};

namespace {

// Process 1 may have a child that is process 1 too, of a new namespace. 0 where /proc does not tell.
uint64_t pid_namespace_of_process_1() {
  struct stat status {};
  if (g_process.pid == 1) sys(SYS_newfstatat, AT_FDCWD, +"/proc/self/ns/pid", &status, 0);
  return status.st_ino;
}

}  // namespace

void note_own_pid() {
  g_process.pid = static_cast<int>(sys(SYS_getpid));
  g_process.pid_namespace = pid_namespace_of_process_1();
}

bool in_borrowed_process() {
  const long pid = sys(SYS_getpid);
  if (pid > 0 && pid != g_process.pid) return true;
  const uint64_t pid_namespace = g_process.pid_namespace != 0 ? pid_namespace_of_process_1() : 0;
  return pid_namespace != 0 && pid_namespace != g_process.pid_namespace;
}

}  // namespace prof
