#include "collector/gate/benchmarks.h"

#include <algorithm>
#include <map>

namespace prof::gate {
namespace {

// Harnesses print about three digits, so equal figures do not mean that there is no noise.
constexpr VariancePrior kRounding = {1e-6, 0.5};

}  // namespace

std::vector<BenchmarkChange> benchmark_changes(const BySide<std::vector<Run>>& runs, Design design,
                                               double threshold) {
  std::map<std::string, Series> reported;
  for (const size_t side : kSides) {
    for (const Run& run : runs[side]) {
      for (const BenchmarkTime& time : run.benchmarks) reported[time.name][side].push_back(time.seconds);
    }
  }
  std::erase_if(reported, [&](const auto& entry) {
    return entry.second[kBase].size() != runs[kBase].size() || entry.second[kNew].size() != runs[kNew].size();
  });
  design.comparisons = reported.size();
  std::vector<BenchmarkChange> changes;
  changes.reserve(reported.size());
  for (const auto& [name, seconds] : reported)
    changes.push_back({name, seconds, ratio_change(seconds, design, kRounding).times(design.sharing_cost)});

  std::ranges::stable_sort(changes, std::greater(), [&](const BenchmarkChange& benchmark) {
    const Interval& change = benchmark.change;
    return std::tuple(change.low > threshold, change.high >= threshold, change.low > 0, change.high < 0,
                      change.high < 0 ? -change.estimate : change.estimate);
  });
  return changes;
}

void scale_to_one_iteration(BySide<std::vector<Run>>& runs, const BenchmarkChange& benchmark) {
  bool ran_alone = true;
  for (const size_t side : kSides) {
    for (const Run& run : runs[side])
      ran_alone = ran_alone && run.benchmarks.size() == 1 && run.total_seconds > 0;
  }
  for (const size_t side : kSides) {
    for (size_t i = 0; i < runs[side].size(); ++i) {
      Run& run = runs[side][i];
      const double scale = ran_alone ? benchmark.seconds[side][i] / run.total_seconds : 0;
      if (!ran_alone) run.self_times.clear();
      for (PathTime& time : run.self_times) time.seconds *= scale;
      run.sample_seconds *= scale;
      run.total_seconds = benchmark.seconds[side][i];
      run.total_is_sampled = false;
    }
  }
}

}  // namespace prof::gate
