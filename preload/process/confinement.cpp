#include "preload/process/confinement.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstddef>

#include "preload/handler/machine.h"
#include "preload/handler/seccomp_filters.h"
#include "preload/process/clocks.h"
#include "preload/process/log.h"
#include "preload/process/proc_files.h"
#include "preload/process/readable_memory.h"
#include "preload/process/signals.h"
#include "preload/process/threads.h"

namespace prof {
namespace {

using shared::Gap;

// As far as we are concerned, strict mode is this filter.
sock_filter g_strict_code[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 0, 1),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
};
const sock_fprog kStrictFilter = {std::size(g_strict_code), g_strict_code};

// Some thread's dispatch relies on the gate as it is. The threads that race for it need no other ordering.
std::atomic<bool> g_gate_is_fixed;

// The filter that this call installs, if it is such a call.
const sock_fprog* filter_of(long number, const CallArguments& arguments) {
  const bool by_prctl = number == SYS_prctl && static_cast<int>(arguments[0]) == PR_SET_SECCOMP;
  if (!by_prctl && number != SYS_seccomp) return nullptr;
  const auto mode = static_cast<unsigned>(arguments[by_prctl ? 1 : 0]);
  if (mode == (by_prctl ? SECCOMP_MODE_STRICT : SECCOMP_SET_MODE_STRICT)) return &kStrictFilter;
  if (mode != (by_prctl ? SECCOMP_MODE_FILTER : SECCOMP_SET_MODE_FILTER)) return nullptr;
  return to_pointer<const sock_fprog>(arguments[2]);
}

bool can_be_installed(const sock_fprog* filter) {
  ReadableMemory memory;
  return memory.holds(filter, sizeof *filter) && filter->len != 0 && filter->len <= BPF_MAXINSNS &&
         memory.holds(filter->filter, filter->len * sizeof(sock_filter));
}

void stop_all_threads() {
  ignore_sample_signal(nullptr);
  for (uint32_t i = 0; i < g_process.geometry.slot_count; ++i) {
    if ((g_process.region->used[i / 64].load(std::memory_order_relaxed) >> i % 64 & 1) == 0) continue;
    shared::ThreadSlot& slot = shared::slots_of(g_process.region)[i];
    if (slot.state.load(std::memory_order_acquire) == shared::SlotState::live &&
        slot.process == g_process.number)
      slot.stopped_by.store(Gap::seccomp_filter, std::memory_order_relaxed);
  }
  // A handler that has begun needs time to return.
  constexpr timespec kLongestSample = {0, 20'000'000};
  sys(SYS_nanosleep, &kLongestSample, nullptr);
}

// For a process that is about to put its timers, or itself, out of reach. Its other threads follow when their
// clocks next fire.
void keep_timers_running(std::atomic<bool>& reason) {
  if (!is_active() || in_borrowed_process()) return;
  reason.store(true, std::memory_order_relaxed);
  if (t_thread != nullptr && t_thread->sampling.timer_setting != TimerSetting::sampling)
    resume_clocks(*t_thread);
}

long install_filter(const sock_fprog* filter, long number, const CallArguments& arguments, NextCall call) {
  // After vfork, what we would note here would be noted in the parent.
  if (!can_be_installed(filter) || (is_active() && in_borrowed_process())) return call(number, arguments);
  debug("a seccomp filter is installed");
  // A thread that may not return from a handler must never enter ours again.
  if (is_active() && run_filter(filter->filter, filter->len, SYS_rt_sigreturn, {}) != Verdict::allowed) {
    if (number == SYS_seccomp && (arguments[1] & SECCOMP_FILTER_FLAG_TSYNC) != 0) stop_all_threads();
    if (t_thread != nullptr) stop_clocks(*t_thread, Gap::seccomp_filter);
  }
  if (run_filter(filter->filter, filter->len, SYS_timer_settime, {}) != Verdict::allowed)
    keep_timers_running(g_process.has_fixed_timers);
  begin_filter_installation();
  const long result = call(number, arguments);
  const bool gives_listener = number == SYS_seccomp && (arguments[1] & SECCOMP_FILTER_FLAG_NEW_LISTENER) != 0;
  end_filter_installation(result == 0 || (result > 0 && gives_listener) ? filter : nullptr);
  return result;
}

// Moves the gate into libc, if that is what lets our calls through. The range is exempt from dispatch, or in
// the other mode the only one subject to it.
bool pass_dispatch(const CallArguments& arguments) {
  const auto passes = [&](uint64_t gate) {
    const bool inside = gate + kCallInstructionBytes - arguments[2] < static_cast<uint64_t>(arguments[3]);
    return gate != 0 && inside == (arguments[1] == PR_SYS_DISPATCH_ON);
  };
  const uint64_t libc_gate = find_gate(address_of(&getppid));
  if (!passes(prof_gate.load()) && !passes(libc_gate)) return false;
  if (!g_gate_is_fixed.exchange(true) && !passes(prof_gate.load())) prof_gate.store(libc_gate);
  return passes(prof_gate.load());
}

// Even the return from a handler is a system call, so a thread that would dispatch ours is not sampled.
long set_dispatch(ThreadState& thread, const CallArguments& arguments, NextCall call) {
  const bool was_stopped = thread.slot->stopped_by.load(std::memory_order_relaxed) != Gap::none;
  const bool passes = arguments[1] == PR_SYS_DISPATCH_OFF || pass_dispatch(arguments);
  if (!passes && !was_stopped) stop_clocks(thread, Gap::system_call_dispatch);
  const long result = call(SYS_prctl, arguments);
  if (result == 0 ? passes : !was_stopped) restart_timer(thread, Gap::system_call_dispatch);
  return result;
}

}  // namespace

bool has_untried_filters() {
  if (sys(SYS_prctl, PR_GET_SECCOMP) != SECCOMP_MODE_FILTER) return false;
  // Without a count, as before Linux 5.9, they are taken to be the collector's.
  const uint64_t filters = number_in_file("/proc/self/status", "Seccomp_filters:\t");
  return g_process.session.tried_filters < (filters != 0 ? filters : 1);
}

long call_confining(long number, const CallArguments& arguments, NextCall call) {
  if (const sock_fprog* filter = filter_of(number, arguments))
    return install_filter(filter, number, arguments, call);
  if (number == SYS_prctl && static_cast<int>(arguments[0]) == PR_SET_DUMPABLE && arguments[1] == 0)
    keep_timers_running(g_process.is_undumpable);
  const bool dispatches =
      number == SYS_prctl && static_cast<int>(arguments[0]) == PR_SET_SYSCALL_USER_DISPATCH;
  if (dispatches && t_thread != nullptr && t_thread->slot != nullptr)
    return set_dispatch(*t_thread, arguments, call);
  return call(number, arguments);
}

}  // namespace prof
