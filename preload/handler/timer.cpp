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

}  // namespace

Sampling wanted_sampling(const ThreadState& thread) {
  const Sampling asked = g_process.region->sampling.load(std::memory_order_relaxed);
  if (asked == Sampling::on) return asked;
  const bool takes_task_clock =
      !thread.sampling.timer_only && !g_process.is_undumpable.load(std::memory_order_relaxed);
  return asked == Sampling::off && takes_task_clock ? Sampling::off : Sampling::standby;
}

void set_timer(ThreadState& thread, Sampling sampling) {
  const uint64_t interval_ns =
      sampling == Sampling::on ? g_process.session.timer_interval_ns : shared::kStandbyIntervalNs;
  itimerspec setting = {to_timespec(interval_ns), to_timespec(random_phase_ns(thread, interval_ns))};
  if (sampling == Sampling::off) setting.it_value = {};
  if (sys(SYS_timer_settime, thread.sampling.timer, 0, &setting, nullptr) != 0) return;
  thread.sampling.timer_setting = sampling;
  thread.slot->dormant.store(sampling != Sampling::on ? 1 : 0, std::memory_order_relaxed);
}

}  // namespace prof
