// System calls that change what we may do: seccomp filters and raw forks.
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>

#include "preload/handler/program_signals.h"
#include "preload/handler/seccomp_filters.h"
#include "preload/handler/timer.h"
#include "preload/process/lifetime.h"
#include "preload/process/log.h"
#include "preload/process/next.h"

namespace prof {
namespace {

// As far as we are concerned, strict mode is this filter.
sock_filter g_strict_code[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 0, 1),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
};
const sock_fprog kStrictFilter = {std::size(g_strict_code), g_strict_code};

// Programs pass bad pointers on purpose, to learn what the kernel supports.
bool is_readable(const void* address) {
  char byte = 0;
  const iovec to = {&byte, 1};
  const iovec from = {const_cast<void*>(address), 1};
  return address != nullptr && sys(SYS_process_vm_readv, sys(SYS_gettid), &to, 1, &from, 1, 0) != -EFAULT;
}

// A thread that may not return from a handler must never enter ours again.
void stop_if_unable_to_return(const sock_fprog& filter) {
  ThreadState* thread = t_thread;
  if (thread == nullptr || filter.len == 0 || filter.len > BPF_MAXINSNS ||
      run_filter(filter.filter, filter.len, SYS_rt_sigreturn, {}) == Verdict::allowed) {
    return;
  }
  stop_sampling(*thread);
  delete_timer(*thread);
  change_real_mask(SIG_BLOCK, kSampleBit);
  count(g_process.arena->threads_without_timer);
}

template <class Install>
long install_filter(const sock_fprog* filter, long flags, Install install) {
  if (!is_readable(filter) || !is_readable(filter->filter)) return install();
  // After vfork, what we would note here would be noted in the parent.
  if (is_active() && in_borrowed_process()) return install();
  debug("a seccomp filter is installed");
  stop_if_unable_to_return(*filter);
  begin_filter_installation();
  const long result = install();
  const bool installed = result == 0 || (result > 0 && (flags & SECCOMP_FILTER_FLAG_NEW_LISTENER) != 0);
  end_filter_installation(installed ? filter : nullptr);
  return result;
}

// The filter that this call installs, if it is such a call.
const sock_fprog* filter_of(long number, const CallArguments& arguments) {
  const bool by_prctl = number == SYS_prctl && static_cast<int>(arguments[0]) == PR_SET_SECCOMP;
  if (!by_prctl && number != SYS_seccomp) return nullptr;
  const auto mode = static_cast<unsigned>(arguments[by_prctl ? 1 : 0]);
  if (mode == (by_prctl ? SECCOMP_MODE_STRICT : SECCOMP_SET_MODE_STRICT)) return &kStrictFilter;
  if (mode != (by_prctl ? SECCOMP_MODE_FILTER : SECCOMP_SET_MODE_FILTER)) return nullptr;
  return to_pointer<const sock_fprog>(arguments[2]);
}

// With a stack of its own, the child could not return through our frame.
bool forks_in_place(long number, const CallArguments& arguments) {
  if (number == SYS_clone) return is_plain_fork(arguments[0]) && arguments[1] == 0;
  if (number != SYS_clone3) return number == SYS_fork;
  const auto* clone = to_pointer<const clone_args>(arguments[0]);
  return arguments[1] >= CLONE_ARGS_SIZE_VER0 && is_readable(clone) && is_plain_fork(clone->flags) &&
         (clone->flags & CLONE_CLEAR_SIGHAND) == 0 && clone->stack == 0;
}

long call_next(long number, const CallArguments& a) {
  return PROF_NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

__attribute__((noinline)) long watch_system_call(long number, const CallArguments& arguments) {
  if (const sock_fprog* filter = filter_of(number, arguments)) {
    return install_filter(filter, number == SYS_seccomp ? arguments[1] : 0,
                          [&] { return call_next(number, arguments); });
  }
  if (!forks_in_place(number, arguments)) return call_next(number, arguments);
  before_fork();
  const long pid = call_next(number, arguments);
  if (pid == 0) after_fork_in_child();
  return pid;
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
    case SYS_fork:
    case SYS_prctl:
    case SYS_seccomp:
      return prof::watch_system_call(number, a);
    case SYS_execve:
      return execve(prof::to_pointer(a[0]), prof::to_pointer<char*>(a[1]), prof::to_pointer<char*>(a[2]));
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
  const auto call = [&] { return PROF_NEXT(prctl)(option, a[1], a[2], a[3], a[4]); };
  const sock_fprog* filter = prof::filter_of(SYS_prctl, a);
  return filter != nullptr ? static_cast<int>(prof::install_filter(filter, 0, call)) : call();
}
