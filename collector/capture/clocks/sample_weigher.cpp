#include "collector/capture/clocks/sample_weigher.h"

#include <algorithm>
#include <utility>

#include "preload/shared/records.h"

namespace prof::capture {
namespace {

// No system call runs for an hour, so a longer gap is a damaged record.
constexpr int64_t kLongestGapNs = 3600'000'000'000;
// Chance alone rarely leaves more timer steps than this unpaid. More has no kernel sample coming for it:
// interrupts, for instance, or a system call that the tick always misses.
constexpr int64_t kMostStepsOwed = 6;
// Each kernel sample settles a quarter of the balance, so that no single call path takes another's time.
constexpr int64_t kInstalments = 4;
// The balance fades into the samples of user code over this much CPU time, or the thread's last sample would
// take all that interrupts had left. Both signs fade alike, so the kernel's share keeps its mean.
constexpr int64_t kFadingNs = 256'000'000;
// A tail of more timer steps than this means that sampling had stopped, not that the last stack went on.
constexpr int64_t kLongestTailSteps = 8;

bool is_measured_gap(int64_t from_ns, int64_t to_ns) {
  return from_ns >= 0 && to_ns > from_ns && to_ns - from_ns <= kLongestGapNs;
}

}  // namespace

SampleWeight SampleWeigher::weigh(int64_t cpu_ns, int64_t previous_cpu_ns, uint32_t flags, int64_t time_ns) {
  const bool from_task_clock = (flags & shared::kFromTaskClock) != 0;
  const bool in_kernel = !from_task_clock && (flags & shared::kInKernel) != 0;
  const bool measured = is_measured_gap(previous_cpu_ns, cpu_ns);
  if (measured) {
    const int64_t in_gap_ns = std::min(estimated_ns_, cpu_ns - previous_cpu_ns - 1);
    previous_cpu_ns += in_gap_ns;
    debt_ns_ -= std::exchange(estimated_ns_, 0) - in_gap_ns;
  }
  last_cpu_ns_ = cpu_ns;
  last_counted_ = (flags & (shared::kPaused | shared::kBlocksOnly)) == 0;
  only_one_tick_ = !started_ && !from_task_clock;
  started_ = true;

  int64_t weight_ns = 0;
  if (!last_counted_) {
    since_task_clock_ns_ = 0;
  } else if (!measured) {
    weight_ns = from_task_clock ? rate_.period_ns : step_ns_;
  } else if (task_clock_ && from_task_clock) {
    weight_ns = weigh_task_clock(cpu_ns - previous_cpu_ns);
  } else if (task_clock_ && in_kernel) {
    weight_ns = weigh_kernel_tick(cpu_ns - previous_cpu_ns);
  } else {
    weight_ns = weigh_timer(cpu_ns - previous_cpu_ns, in_kernel, time_ns);
    since_task_clock_ns_ = 0;
  }
  last_time_ns_ = time_ns;
  if (!in_kernel) task_clock_ = from_task_clock;
  return {weight_ns, in_kernel};
}

int64_t SampleWeigher::weigh_timer(int64_t gap_ns, bool in_kernel, int64_t time_ns) {
  const int64_t tick_ns = rate_.tick_ns;
  const int64_t elapsed_ns = std::exchange(past_tick_ns_, 0) + gap_ns;
  if (!in_kernel || elapsed_ns < tick_ns || !is_measured_gap(last_time_ns_, time_ns)) return elapsed_ns;
  // A signal waits for the system call to return. Were the call given that wait as well as the time before
  // its tick, it would gain on the code around it. The wait is known if the thread missed only whole ticks.
  const int64_t slack_ns = tick_ns / 32;
  if ((time_ns - last_time_ns_ - gap_ns + slack_ns) % tick_ns <= 2 * slack_ns)
    past_tick_ns_ = elapsed_ns % tick_ns;
  return elapsed_ns - past_tick_ns_;
}

int64_t SampleWeigher::weigh_task_clock(int64_t gap_ns) {
  const int64_t elapsed_ns = since_task_clock_ns_ + gap_ns;
  since_task_clock_ns_ = 0;
  // The period varies a little and a signal comes late, but a skipped period doubles the gap.
  const bool skipped = elapsed_ns > rate_.period_ns * 7 / 4;
  const int64_t weight_ns = skipped ? rate_.period_ns : elapsed_ns;
  debt_ns_ += gap_ns - weight_ns;
  const int64_t unclaimed_ns = std::clamp<int64_t>(debt_ns_ - kMostStepsOwed * step_ns_, 0, step_ns_);
  const int64_t faded_ns =
      std::clamp(debt_ns_, -kFadingNs / 4, kFadingNs / 4) * std::min(weight_ns, kFadingNs) / kFadingNs;
  debt_ns_ -= unclaimed_ns + faded_ns;
  return weight_ns + unclaimed_ns + faded_ns;
}

int64_t SampleWeigher::weigh_kernel_tick(int64_t gap_ns) {
  since_task_clock_ns_ = std::min(since_task_clock_ns_ + gap_ns, kLongestGapNs);
  // A call shorter than a step is hit in proportion to its length, so it stands for a step. A longer one is
  // always hit, once, and fills the gap but for half a period of user code on average.
  const int64_t expected_ns = std::max(gap_ns - rate_.period_ns / 2, step_ns_);
  const int64_t weight_ns = std::max(expected_ns + debt_ns_ / kInstalments, rate_.period_ns / 100 + 1);
  debt_ns_ += gap_ns - weight_ns;
  return weight_ns;
}

int64_t SampleWeigher::finish(int64_t end_cpu_ns) const {
  if (!last_counted_) return -paid_ahead_ns();
  int64_t tail_ns =
      last_cpu_ns_ > 0 && is_measured_gap(last_cpu_ns_, end_cpu_ns) ? end_cpu_ns - last_cpu_ns_ : 0;
  if (tail_ns > kLongestTailSteps * step_ns_) tail_ns = step_ns_;
  return tail_ns + past_tick_ns_ + debt_ns_;
}

}  // namespace prof::capture
