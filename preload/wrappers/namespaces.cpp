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

PROF_EXPORT int unshare(int flags) noexcept {
  // A lone thread has nobody to leave a descriptor with.
  const int harmless = prof::g_process.has_threads.load(std::memory_order_relaxed) ? 0 : CLONE_FILES;
  const prof::NetworkMove move(prof::NetworkMove::is_wanted(flags & ~harmless));
  const int result = PROF_NEXT(unshare)(flags);
  if (result == 0) move.arrive();
  return result;
}

PROF_EXPORT int setns(int fd, int types) noexcept {
  // Our socket must not take the number of a closed `fd`.
  const prof::NetworkMove move((types == 0 || (types & CLONE_NEWNET) != 0) &&
                               prof::sys(SYS_fcntl, fd, F_GETFD) >= 0);
  const int result = PROF_NEXT(setns)(fd, types);
  if (result == 0) move.arrive();
  return result;
}

PROF_EXPORT int kill(pid_t pid, int signal) noexcept {
  const std::optional<long> result = pid == -1 ? prof::signal_all_but_ours(signal) : std::nullopt;
  if (!result) return PROF_NEXT(kill)(pid, signal);
  if (*result < 0) errno = static_cast<int>(-*result);
  return *result < 0 ? -1 : 0;
}
