// The ways to fork that run no fork handlers, and the ways to exit that run no exit handlers.
#include <sched.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdlib>

#include "preload/handler/state.h"
#include "preload/process/lifetime.h"
#include "preload/process/next.h"

namespace prof {
namespace {

struct CloneStart {
  int (*routine)(void*);
  void* argument;
};

int enter_cloned_process(void* value) {
  const CloneStart start = *static_cast<const CloneStart*>(value);
  after_fork_in_child();
  return start.routine(start.argument);
}

}  // namespace
}  // namespace prof

PROF_EXPORT pid_t _Fork() noexcept {
  prof::before_fork();
  const pid_t pid = PROF_NEXT(_Fork)();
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
  if (routine == nullptr || !prof::is_plain_fork(flags)) {
    return PROF_NEXT(clone)(routine, stack, flags, argument, parent_tid, tls, child_tid);
  }
  prof::CloneStart start = {routine, argument};  // the child has a copy of this frame
  prof::before_fork();
  return PROF_NEXT(clone)(prof::enter_cloned_process, stack, flags, &start, parent_tid, tls, child_tid);
}

PROF_EXPORT void _exit(int status) {
  prof::before_exit();
  PROF_NEXT(_exit)(status);
  __builtin_unreachable();
}

PROF_EXPORT void _Exit(int status) noexcept { _exit(status); }
