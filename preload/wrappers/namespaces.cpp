// The calls that enter a network namespace without making a process, and the one that reaches every process
// of a pid namespace.
#include <fcntl.h>
#include <sched.h>

#include <cerrno>
#include <csignal>

#include "preload/handler/state.h"
#include "preload/process/connection.h"
#include "preload/process/keeper.h"
#include "preload/process/next.h"
#include "preload/wrappers/shared_bodies.h"

int prof::wrap_unshare(decltype(&unshare) next, int flags) {
  // A lone thread has nobody to leave a descriptor with.
  const int harmless = g_process.has_threads.load(std::memory_order_relaxed) ? 0 : CLONE_FILES;
  const NetworkMove move(NetworkMove::is_wanted(flags & ~harmless));
  const int result = next(flags);
  if (result == 0) move.arrive();
  return result;
}

PROF_EXPORT int unshare(int flags) noexcept { return prof::wrap_unshare(PROF_NEXT(unshare), flags); }

int prof::wrap_setns(decltype(&setns) next, int fd, int types) {
  // Our socket must not take the number of a closed `fd`.
  const NetworkMove move((types == 0 || (types & CLONE_NEWNET) != 0) && sys(SYS_fcntl, fd, F_GETFD) >= 0);
  const int result = next(fd, types);
  if (result == 0) move.arrive();
  return result;
}

PROF_EXPORT int setns(int fd, int types) noexcept { return prof::wrap_setns(PROF_NEXT(setns), fd, types); }

int prof::wrap_kill(decltype(&kill) next, pid_t pid, int signal) {
  const std::optional<long> result = pid == -1 ? signal_all_but_ours(signal) : std::nullopt;
  if (!result) return next(pid, signal);
  if (*result < 0) errno = static_cast<int>(-*result);
  return *result < 0 ? -1 : 0;
}

PROF_EXPORT int kill(pid_t pid, int signal) noexcept { return prof::wrap_kill(PROF_NEXT(kill), pid, signal); }
