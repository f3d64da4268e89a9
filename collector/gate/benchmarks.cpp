#include "collector/gate/benchmarks.h"

#include <algorithm>
#include <map>

namespace prof::gate {
namespace {

std::map<std::string, Series> times_by_name(const BySide<std::vector<Run>>& runs) {
  std::map<std::string, Series> reported;
  for (const size_t side : kSides) {
    for (const Run& run : runs[side]) {
      for (const BenchmarkTime& time : run.benchmarks) reported[time.name][side].push_back(time.seconds);
    }
  }
  return reported;
}

bool is_in_all(const Series& seconds, const BySide<std::vector<Run>>& runs) {
  return seconds[kBase].size() == runs[kBase].size() && seconds[kNew].size() == runs[kNew].size();
}

}  // namespace

std::vector<BenchmarkChange> benchmark_changes(const BySide<std::vector<Run>>& runs, Design design,
                                               double threshold) {
  std::map<std::string, Series> reported = times_by_name(runs);
  std::erase_if(reported, [&](const auto& entry) { return !is_in_all(entry.second, runs); });
  design.comparisons = reported.size();
  std::vector<BenchmarkChange> changes;
  changes.reserve(reported.size());
  for (const auto& [name, seconds] : reported)
    changes.push_back({name, seconds, design.as_if_alone(ratio_change(seconds, design))});

  std::ranges::stable_sort(changes, std::greater(), [&](const BenchmarkChange& benchmark) {
    const Interval& change = benchmark.change;
    return std::tuple(change.low > threshold, change.high >= threshold, change.low > 0, change.high < 0,
                      change.high < 0 ? -change.estimate : change.estimate);
  });
  return changes;
}

std::vector<std::string> unmatched_benchmarks(const BySide<std::vector<Run>>& runs) {
  std::vector<std::string> names;
  for (const auto& [name, seconds] : times_by_name(runs)) {
    if (!is_in_all(seconds, runs)) names.push_back(name);
  }
  return names;
}

void scale_to_one_iteration(BySide<std::vector<Run>>& runs, const BenchmarkChange& benchmark) {
  bool ran_alone = true;
  for (const size_t side : kSides) {
    for (const Run& run : runs[side]) ran_alone = ran_alone && run.benchmarks.size() == 1 && run.total > 0;
  }
  for (const size_t side : kSides) {
    for (size_t i = 0; i < runs[side].size(); ++i) {
      Run& run = runs[side][i];
      const double scale = ran_alone ? benchmark.seconds[side][i] / run.total : 0;
      if (!ran_alone) run.self_amounts.clear();
      for (PathAmount& own : run.self_amounts) own.amount *= scale;
      run.sample_amount *= scale;
      run.total = benchmark.seconds[side][i];
      run.total_is_sampled = false;
    }
  }
}

}  // namespace prof::gate
