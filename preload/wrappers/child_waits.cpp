// The ways to learn how a child ended. One that is killed can tell nobody, so its parent does.
#include "preload/wrappers/child_waits.h"

#include <cstdio>

#include "preload/process/next.h"
#include "preload/wrappers/versioned.h"

// Libraries have functions and variables of their own with this name, which a plain export would displace.
PROF_EXPORT_VERSION(wait, PROF_EARLY_GLIBC("2.2.5"));
PROF_EXPORT pid_t prof_versioned_wait(int* status) {
  return prof::watch_wait(status, [](int* stored) { return PROF_NEXT(wait)(stored); });
}

PROF_EXPORT pid_t waitpid(pid_t pid, int* status, int options) {
  return prof::watch_wait(status, [&](int* stored) { return PROF_NEXT(waitpid)(pid, stored, options); });
}

PROF_EXPORT pid_t wait3(int* status, int options, rusage* usage) noexcept {
  return prof::watch_wait(status, [&](int* stored) { return PROF_NEXT(wait3)(stored, options, usage); });
}

PROF_EXPORT pid_t wait4(pid_t pid, int* status, int options, rusage* usage) noexcept {
  return prof::watch_wait(status, [&](int* stored) { return PROF_NEXT(wait4)(pid, stored, options, usage); });
}

PROF_EXPORT int waitid(idtype_t type, id_t id, siginfo_t* info, int options) {
  return prof::watch_waitid(info, options,
                            [&](siginfo_t* stored) { return PROF_NEXT(waitid)(type, id, stored, options); });
}

PROF_EXPORT int pclose(FILE* stream) {
  const int status = PROF_NEXT(pclose)(stream);
  prof::announce_shell_end(status);
  return status;
}
