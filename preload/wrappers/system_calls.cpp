// syscall and prctl, through which a program may do what another wrapper is there for.
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>

#include "preload/process/confinement.h"
#include "preload/process/connection.h"
#include "preload/process/lifetime.h"
#include "preload/process/next.h"
#include "preload/process/readable_memory.h"
#include "preload/process/signals.h"

#include "preload/wrappers/child_waits.h"
#include "preload/wrappers/shared_bodies.h"

namespace prof {
namespace {

// The first version of clone3's arguments.
struct CloneArguments {
  uint64_t flags, pidfd, child_tid, parent_tid, exit_signal, stack, stack_size, tls;
};

// With a stack of its own, the child could not return through our frame.
bool forks_in_place(long number, const CallArguments& arguments) {
  if (number == SYS_clone) return is_plain_fork(arguments[0]) && arguments[1] == 0;
  if (number != SYS_clone3) return number == kForkCall;
  const auto* clone = to_pointer<const CloneArguments>(arguments[0]);
  return static_cast<size_t>(arguments[1]) >= sizeof *clone && ReadableMemory().holds(clone, sizeof *clone) &&
         is_plain_fork(clone->flags) && (clone->flags & CLONE_CLEAR_SIGHAND) == 0 && clone->stack == 0;
}

long call_next(long number, const CallArguments& a) {
  return PROF_NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

// Makes the call through the next library's syscall, and has any function's signature.
template <long kNumber, class... Arguments>
int through_syscall(Arguments... arguments) noexcept {
  return static_cast<int>(call_next(kNumber, {to_word(arguments)...}));
}

long fork_in_place(long number, const CallArguments& arguments) {
  const uint64_t flags =
      number == SYS_clone3 ? to_pointer<const CloneArguments>(arguments[0])->flags : arguments[0];
  const NetworkMove move(number != kForkCall && NetworkMove::is_wanted(flags));
  before_fork();
  const long pid = call_next(number, arguments);
  if (pid != 0) return pid;
  move.arrive();
  after_fork_in_child();
  return pid;
}

// A launcher may reset every signal this way, which would make the next sample fatal.
long exchange_sample_action(const KernelAction* action, KernelAction* previous, long mask_bytes) {
  if (action != nullptr && !ReadableMemory().holds(action, sizeof *action)) {
    errno = EFAULT;
    return -1;
  }
  const KernelAction wanted = action != nullptr ? *action : KernelAction{};
  // The kernel checks the other arguments.
  if (call_next(SYS_rt_sigaction, {sample_signal(), 0, to_word(previous), mask_bytes}) != 0) return -1;
  exchange_displaced_sample_action(action != nullptr ? &wanted : nullptr, previous);
  return 0;
}

long exchange_raw_action(const CallArguments& arguments) {
  const auto signal = static_cast<int>(arguments[0]);
  const auto* action = to_pointer<const KernelAction>(arguments[1]);
  auto* previous = to_pointer<KernelAction>(arguments[2]);
  if (signal == sample_signal() && !in_borrowed_process())
    return exchange_sample_action(action, previous, arguments[3]);
  const CoveredAction before(signal);
  if (call_next(SYS_rt_sigaction, arguments) != 0) return -1;
  if (action != nullptr) cover_action(signal);
  if (previous != nullptr) before.uncover(previous->handler, previous->flags);
  return 0;
}

__attribute__((noinline)) long watch_system_call(long number, const CallArguments& a) {
  switch (number) {
    case SYS_rt_sigaction:
      return is_active() ? exchange_raw_action(a) : call_next(number, a);
    case SYS_sigaltstack:
      return wrap_sigaltstack(through_syscall<SYS_sigaltstack>, to_pointer<stack_t>(a[0]),
                              to_pointer<stack_t>(a[1]));
    case SYS_execve:
      return wrap_execve(through_syscall<SYS_execve>, to_pointer(a[0]), to_pointer<char*>(a[1]),
                         to_pointer<char*>(a[2]));
    case SYS_execveat:
      return wrap_execveat(through_syscall<SYS_execveat>, static_cast<int>(a[0]), to_pointer(a[1]),
                           to_pointer<char*>(a[2]), to_pointer<char*>(a[3]), static_cast<int>(a[4]));
    case SYS_kill:
      return wrap_kill(through_syscall<SYS_kill>, static_cast<pid_t>(a[0]), static_cast<int>(a[1]));
    case SYS_setns:
      return wrap_setns(through_syscall<SYS_setns>, static_cast<int>(a[0]), static_cast<int>(a[1]));
    case SYS_unshare:
      return wrap_unshare(through_syscall<SYS_unshare>, static_cast<int>(a[0]));
    case SYS_mlockall:
      return wrap_mlockall(through_syscall<SYS_mlockall>, static_cast<int>(a[0]));
    case SYS_wait4:
      return watch_wait(to_pointer<int>(a[1]),
                        [&](int* status) { return through_syscall<SYS_wait4>(a[0], status, a[2], a[3]); });
    case SYS_waitid:
      return watch_waitid(to_pointer<siginfo_t>(a[2]), static_cast<int>(a[3]), [&](siginfo_t* info) {
        return through_syscall<SYS_waitid>(a[0], a[1], info, a[3], a[4]);
      });
    case SYS_prctl:
    case SYS_seccomp:
      return call_confining(number, a, call_next);
    default:
      return forks_in_place(number, a) ? fork_in_place(number, a) : call_next(number, a);
  }
}

}  // namespace
}  // namespace prof

// Reads six arguments whatever was passed, as libc's own does.
PROF_EXPORT long syscall(long number, ...) noexcept {
  va_list rest;
  va_start(rest, number);
  prof::CallArguments a;
  for (long& argument : a) argument = va_arg(rest, long);
  va_end(rest);
  switch (number) {
    case SYS_clone:
    case SYS_clone3:
    case SYS_execve:
    case SYS_execveat:
    case prof::kForkCall:
    case SYS_kill:
    case SYS_mlockall:
    case SYS_prctl:
    case SYS_rt_sigaction:
    case SYS_seccomp:
    case SYS_setns:
    case SYS_sigaltstack:
    case SYS_unshare:
    case SYS_wait4:
    case SYS_waitid:
      return prof::watch_system_call(number, a);
    default:
      return prof::call_next(number, a);
  }
}

PROF_EXPORT int prctl(int option, ...) noexcept {
  va_list rest;
  va_start(rest, option);
  prof::CallArguments a = {option};
  for (size_t i = 1; i < 5; ++i) a[i] = va_arg(rest, long);
  va_end(rest);
  return static_cast<int>(prof::call_confining(SYS_prctl, a, [](long, const prof::CallArguments& b) -> long {
    return PROF_NEXT(prctl)(static_cast<int>(b[0]), b[1], b[2], b[3], b[4]);
  }));
}
