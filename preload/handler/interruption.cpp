#include "preload/handler/interruption.h"

#include "preload/handler/machine.h"

namespace prof {
namespace {

// The calling thread's tick counts, in the kernel's encoding of CPU clocks.
constexpr clockid_t kAllTicksClock = -4;
constexpr clockid_t kUserTicksClock = -3;
constexpr uint64_t kLibcSyscallBytes = 64;

int64_t tick_ns() { return static_cast<int64_t>(g_process.session.tick_ns); }

// Ours, like libc's, end only a short stretch of blocking.
bool is_raw_call(uint64_t pc) {
  if (follows_own_call(pc)) return false;
  return !g_process.libc_code.contains(pc) || pc - g_process.libc_syscall < kLibcSyscallBytes;
}

}  // namespace

TickCounts read_tick_counts() {
  const int64_t user_ns = read_clock_ns(kUserTicksClock);
  return {user_ns, read_clock_ns(kAllTicksClock) - user_ns};
}

int64_t timer_step_ns() {
  const auto period_ns = static_cast<int64_t>(g_process.session.period_ns);
  return period_ns > tick_ns() ? period_ns : tick_ns();
}

Interruption::Interruption(SamplingState& sampling, const ucontext_t& context, bool from_task_clock)
    : sampling_(sampling), from_task_clock_(from_task_clock) {
  const bool counted = !from_task_clock && count_ticks();
  // The kernel counts nothing for a tick whose time a hypervisor has taken.
  const bool may_be_kernel = !from_task_clock && (ticks_.kernel_ns > 0 || ticks_.user_ns == 0);
  const bool may_unmask = may_have_unmasked(context);
  // A tick that had to wait for the end of a fault is counted as the user's.
  in_kernel_ = counted && returns_from_fault(context, may_be_kernel);
  if (!may_be_kernel && !may_unmask) return;
  const CallSite site = call_site(context);
  if (may_be_kernel && site != CallSite::none) in_kernel_ = true;
  rewound_call_ = may_be_kernel && site == CallSite::before;
  if (may_unmask && site == CallSite::after)
    unmasking_ = is_raw_call(program_counter(context)) ? Unmasking::raw : Unmasking::by_libc;
}

// False where the clocks may not be read.
bool Interruption::count_ticks() {
  const TickCounts now = read_tick_counts();
  if (now.user_ns + now.kernel_ns == 0) return false;
  ticks_ = {now.user_ns - sampling_.ticks.user_ns, now.kernel_ns - sampling_.ticks.kernel_ns};
  sampling_.ticks = now;
  return true;
}

// A long system call delays the signal too, but user code does only behind a mask.
bool Interruption::missed_user_ticks() const { return ticks_.user_ns > timer_step_ns() + tick_ns(); }

bool Interruption::was_blocked(int64_t elapsed_ns) {
  if (elapsed_ns <= timer_step_ns() + tick_ns() / 2)
    return unmasking_ == Unmasking::raw && (from_task_clock_ || ticks_.user_ns > 0);
  if (from_task_clock_) count_ticks();
  // libc blocks every signal around some system calls, such as fork's, and that time is rightly its own.
  return missed_user_ticks() || unmasking_ == Unmasking::raw ||
         (unmasking_ == Unmasking::by_libc && ticks_.user_ns > 0 && ticks_.user_ns >= ticks_.kernel_ns);
}

}  // namespace prof
