#include "collector/recording/waiting/off_cpu_accounting.h"

#include <algorithm>
#include <utility>

namespace prof::recording {
namespace {

// Waits too short to be seen add up to about one interval between polls for each that is seen. Far more is
// time that a hypervisor or interrupts took from a running thread.
constexpr int64_t kMostIntervalsOwed = 16;
// A long wait is written in pieces, so that a cut file lacks little of it; ever longer ones keep idle threads
// from filling the file.
constexpr int64_t kShortestPieceNs = 1'000'000'000;
constexpr int64_t kLongestPieceNs = 30'000'000'000;

}  // namespace

OffCpuAccounting::OffCpuAccounting(int64_t start_ns, int64_t start_cpu_ns, int64_t tick_ns, Sink sink)
    : sink_(std::move(sink)), tick_ns_(tick_ns), seen_ns_(start_ns), counts_{.running_ns = start_cpu_ns} {}

int64_t OffCpuAccounting::observe(int64_t now_ns, const capture::SchedulerCounts& counts,
                                  const std::optional<WaitPlace>& place) {
  const int64_t elapsed_ns = std::max<int64_t>(now_ns - seen_ns_, 0);
  const int64_t off_cpu_ns = elapsed_ns - (counts.running_ns - counts_.running_ns);
  int64_t runnable_ns = std::max<int64_t>(counts.runnable_ns - counts_.runnable_ns, 0);
  // The first counts include what came before an exec.
  if (counts_.turns == 0) runnable_ns = std::min(runnable_ns, std::max<int64_t>(off_cpu_ns, 0));
  owed_ns_ += off_cpu_ns - runnable_ns;

  if (!place) {
    // A running thread's count lags by up to a tick.
    if (blocked_) pay(owed_ns_ - std::clamp<int64_t>(off_cpu_ns - runnable_ns, 0, tick_ns_) / 2);
  } else if (blocked_ && *place == place_) {
    pay(owed_ns_);
  } else {
    owed_ns_ = std::min(owed_ns_, kMostIntervalsOwed * std::max(elapsed_ns, tick_ns_));
    if (owed_ns_ < 0) pay(owed_ns_);
    if (blocked_) pay(owed_ns_ / 2);
    flush();
    place_ = *place;
    pay(owed_ns_);
    entered_ns_ = held_from_ns_ = now_ns - held_ns_;
  }
  seen_ns_ = now_ns;
  counts_ = counts;
  blocked_ = place.has_value();
  if (now_ns - held_from_ns_ >= std::clamp((now_ns - entered_ns_) / 8, kShortestPieceNs, kLongestPieceNs)) {
    flush();
    held_from_ns_ = now_ns;
  }
  return runnable_ns;
}

void OffCpuAccounting::finish(int64_t end_ns, int64_t end_cpu_ns) {
  if (blocked_) {
    const int64_t ran_ns = std::max<int64_t>(end_cpu_ns - counts_.running_ns, 0);
    owed_ns_ += end_ns - std::exchange(seen_ns_, end_ns) - ran_ns;
    counts_.running_ns += ran_ns;
    pay(owed_ns_);
  }
  blocked_ = false;
  flush();
}

void OffCpuAccounting::pay(int64_t amount_ns) {
  amount_ns = std::max(amount_ns, -held_ns_);
  held_ns_ += amount_ns;
  owed_ns_ -= amount_ns;
}

void OffCpuAccounting::flush() {
  const int64_t length_ns = std::exchange(held_ns_, 0);
  if (length_ns > 0 && place_.stack != kNone) sink_(place_, held_from_ns_ + length_ns, length_ns);
}

}  // namespace prof::recording
