#include "collector/gate/cross_checks.h"

#include <algorithm>
#include <cmath>

#include "collector/gate/estimator.h"
#include "collector/gate/tally.h"

namespace prof::gate {
namespace {

// Below this, the bias is smaller than the noise of correcting it.
constexpr double kSharingCostThatMatters = 0.15;
// Two or three pairs show this much growth by chance too often to follow it up. Elapsed time over CPU time
// is steadier, since the machine's speed cancels.
constexpr double kSuspectGrowth = 0.15;
constexpr double kSuspectGrowthOverCpu = 0.04;

Interval change_over_few_pairs(const Series& series) {
  constexpr double kAssumedNoiseWeight = 2;
  const auto pairs = static_cast<double>(series[kBase].size());
  if (pairs == 0 || std::ranges::min(series[kBase]) <= 0 || std::ranges::min(series[kNew]) <= 0)
    return kUnknownChange;
  return ratio_change(series, Design::last_look(),
                      {2 * std::pow(kAssumedMachineNoise, 2) / pairs, kAssumedNoiseWeight});
}

// A harness fills the same time however slowly it runs.
double cost_of_latest_pair(const BySide<std::vector<Run>>& runs) {
  double seconds = 0;
  for (const std::vector<Run>& side : runs) {
    for (const BenchmarkTime& time : side.back().benchmarks) seconds += time.seconds;
    if (side.back().benchmarks.empty()) seconds += side.back().total;
  }
  return seconds;
}

}  // namespace

void SharingCost::add(const BySide<std::vector<Run>>& in_turn, const BySide<std::vector<Run>>& together) {
  seconds_[kBase].push_back(cost_of_latest_pair(in_turn));
  seconds_[kNew].push_back(cost_of_latest_pair(together));
}

Interval SharingCost::excess() const { return change_over_few_pairs(seconds_); }

Interval SharingCost::factor() const {
  const Interval more = excess();
  return more.low > 0 ? Interval{1 + more.estimate, 1 + more.low, 1 + more.high} : Interval{1, 1, 1};
}

bool SharingCost::matters() const { return excess().estimate > kSharingCostThatMatters; }

Interval change_in_turn(const BySide<std::vector<Run>>& in_turn, double Run::*figure) {
  return change_over_few_pairs(series_of(in_turn, figure));
}

bool seems_to_exceed(const Interval& change, double limit) {
  return change.estimate > limit + kSuspectGrowth;
}

bool elapsed_time_is_in_doubt(const BySide<std::vector<Run>>& in_turn, double threshold) {
  const Interval elapsed = change_in_turn(in_turn, &Run::elapsed_seconds);
  const double over_cpu = elapsed.estimate - change_in_turn(in_turn, &Run::total).estimate;
  return elapsed.low <= threshold &&
         (seems_to_exceed(elapsed, threshold) ||
          std::min(elapsed.estimate - threshold, over_cpu) > kSuspectGrowthOverCpu);
}

ElapsedChange elapsed_change(const BySide<std::vector<Run>>& in_turn,
                             const BySide<std::vector<Run>>& together, double limit) {
  const auto change_of = [&](const BySide<std::vector<Run>>& runs) {
    const Series seconds = series_of(runs, &Run::elapsed_seconds);
    const Interval change = change_over_few_pairs(seconds);
    return ElapsedChange{means(seconds), change, &runs == &together, change.low > limit};
  };
  const ElapsedChange alone = change_of(in_turn);
  const ElapsedChange shared = change_of(together);
  const bool leaves_it_open =
      in_turn[kBase].empty() || (!alone.grew && shared.grew && alone.change.estimate > limit);
  return leaves_it_open ? shared : alone;
}

}  // namespace prof::gate
