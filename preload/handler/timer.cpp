#include "preload/handler/timer.h"

#include "preload/handler/system_call.h"

namespace prof {
namespace {

using shared::Sampling;

timespec to_timespec(uint64_t ns) {
  return {static_cast<time_t>(ns / 1'000'000'000), static_cast<long>(ns % 1'000'000'000)};
}

// A thread that is shorter than the interval must have a fair chance of a sample.
uint64_t random_phase_ns(const ThreadState& thread, uint64_t interval_ns) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const uint64_t mixed = (static_cast<uint64_t>(thread.slot->start_ns) + thread.slot->tid) * kGoldenRatio;
  return 1 + (mixed >> 16) % interval_ns;
}

TimerSetting setting_for(const ThreadState& thread, Sampling asked) {
  if (asked == Sampling::on || g_process.has_fixed_timers.load(std::memory_order_relaxed))
    return TimerSetting::sampling;
  const bool can_be_woken = thread.slot->may_stop_timer.load(std::memory_order_relaxed) != 0 &&
                            !thread.sampling.timer_only &&
                            !g_process.is_undumpable.load(std::memory_order_relaxed);
  return asked == Sampling::over || can_be_woken ? TimerSetting::stopped : TimerSetting::standby;
}

bool update_timer(ThreadState& thread, bool even_if_set) {
  const Sampling asked = g_process.region->sampling.load(std::memory_order_relaxed);
  const TimerSetting wanted = setting_for(thread, asked);
  SamplingState& state = thread.sampling;
  if (even_if_set || (state.timer_may_run && wanted != state.timer_setting)) {
    const uint64_t interval_ns =
        wanted == TimerSetting::sampling ? g_process.session.timer_interval_ns : shared::kStandbyIntervalNs;
    itimerspec setting = {to_timespec(interval_ns), to_timespec(random_phase_ns(thread, interval_ns))};
    if (wanted == TimerSetting::stopped) setting.it_value = {};
    if (sys(SYS_timer_settime, state.timer, 0, &setting, nullptr) == 0) state.timer_setting = wanted;
    thread.slot->dormant.store(state.timer_setting != TimerSetting::sampling ? 1 : 0,
                               std::memory_order_relaxed);
  }
  if (asked != Sampling::on) state.was_idle = true;
  // The task clock alone would give time in the kernel to user code.
  return asked == Sampling::on && state.timer_setting != TimerSetting::stopped;
}

}  // namespace

void set_timer(ThreadState& thread) { update_timer(thread, true); }

bool follow_collector(ThreadState& thread) { return update_timer(thread, false); }

}  // namespace prof
