// The ways to fork that run no fork handlers, and the ways to exit that run no exit handlers.
#include <sched.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdlib>

#include "preload/handler/state.h"
#include "preload/process/connection.h"
#include "preload/process/lifetime.h"
#include "preload/process/next.h"
#include "preload/wrappers/versioned.h"

namespace prof {
namespace {

struct CloneStart {
  int (*routine)(void*);
  void* argument;
  bool is_fork;
  const NetworkMove& move;
};

int enter_cloned_process(void* value) {
  const CloneStart start = *static_cast<const CloneStart*>(value);
  start.move.arrive_and_close();
  if (start.is_fork) after_fork_in_child();
  return start.routine(start.argument);
}

}  // namespace
}  // namespace prof

PROF_EXPORT_VERSION(_Fork, "GLIBC_2.34");
PROF_EXPORT pid_t prof_versioned__Fork() noexcept {
  prof::before_fork();
  const pid_t pid = PROF_NEXT_AS(_Fork, fork)();
  if (pid == 0) prof::after_fork_in_child();
  return pid;
}

PROF_EXPORT int clone(int (*routine)(void*), void* stack, int flags, void* argument, ...) noexcept {
  va_list rest;
  va_start(rest, argument);
  auto* parent_tid = va_arg(rest, pid_t*);
  void* tls = va_arg(rest, void*);
  auto* child_tid = va_arg(rest, pid_t*);
  va_end(rest);
  if ((flags & (CLONE_VM | CLONE_VFORK)) == CLONE_VM)
    prof::g_process.has_threads.store(true, std::memory_order_relaxed);
  const bool is_fork = prof::is_plain_fork(flags);
  // Either way the child can read this frame: it has a copy, or we wait.
  const prof::NetworkMove move(prof::NetworkMove::is_wanted(flags) &&
                               (is_fork || (flags & CLONE_VFORK) != 0));
  if (routine == nullptr || (!is_fork && !move)) {
    return PROF_NEXT(clone)(routine, stack, flags, argument, parent_tid, tls, child_tid);
  }
  prof::CloneStart start = {routine, argument, is_fork, move};
  if (is_fork) prof::before_fork();
  return PROF_NEXT(clone)(prof::enter_cloned_process, stack, flags, &start, parent_tid, tls, child_tid);
}

PROF_EXPORT void _exit(int status) {
  prof::before_exit(status);
  PROF_NEXT(_exit)(status);
  __builtin_unreachable();
}

PROF_EXPORT void _Exit(int status) noexcept { _exit(status); }
