#include "collector/gate/tally.h"

#include <algorithm>

namespace prof::gate {
namespace {

// Smaller functions cannot move the total, and each one tested makes the test of all others stricter.
constexpr double kSmallestTestedShare = 0.002;
// Bounds memory when stacks are thousands of distinct functions deep.
constexpr size_t kMostTestedFunctions = 5000;

}  // namespace

PathMask both(PathMask first, const PathMask& second) {
  for (PathId id = 0; id < first.size(); ++id) first[id] = first[id] && second[id];
  return first;
}

BySide<double> means(const Series& series) { return {mean(series[kBase]), mean(series[kNew])}; }

Series minus(Series whole, const Series& part) {
  for (const size_t side : kSides) {
    for (size_t run = 0; run < whole[side].size(); ++run) {
      whole[side][run] = std::max(0.0, whole[side][run] - part[side][run]);
    }
  }
  return whole;
}

Tally::Tally(const MatchedRuns& tree) : tree_(tree), outermost_(tree.paths.outermost_calls()) {
  find_owners();
  choose_parts();
}

void Tally::find_owners() {
  owners_.reserve(tree_.paths.size());
  for (PathId path = 0; path < tree_.paths.size(); ++path) {
    const analysis::CallTree::Node& node = tree_.paths[path];
    const bool has_matched_caller =
        node.parent != kNone && tree_.functions[owners_[node.parent]].on_both_sides();
    const bool stands_alone = tree_.functions[node.key].on_both_sides() || !has_matched_caller;
    owners_.push_back(stands_alone ? node.key : owners_[node.parent]);
  }
}

void Tally::choose_parts() {
  const BySide<std::vector<double>> path_seconds = mean_path_times(everything());
  std::vector<double> seconds(tree_.functions.size());
  double whole = 0;
  for (PathId path = 0; path < tree_.paths.size(); ++path) {
    const double both = path_seconds[kBase][path] + path_seconds[kNew][path];
    if (outermost_[path]) seconds[tree_.paths[path].key] += both;
    if (tree_.paths[path].parent == kNone) whole += both;
  }
  std::vector<FunctionId> chosen;
  for (FunctionId function = 0; function < seconds.size(); ++function) {
    if (seconds[function] > whole * kSmallestTestedShare) chosen.push_back(function);
  }
  std::ranges::stable_sort(chosen, [&](FunctionId a, FunctionId b) { return seconds[a] > seconds[b]; });
  chosen.resize(std::min(chosen.size(), kMostTestedFunctions));

  first_part_.assign(tree_.functions.size(), kNone);
  for (const FunctionId function : chosen) {
    first_part_[function] = static_cast<uint32_t>(parts_.size());
    parts_.push_back({function, false});
    parts_.push_back({function, true});
  }
}

Series Tally::zeros() const {
  return {std::vector<double>(tree_.runs[kBase].size()), std::vector<double>(tree_.runs[kNew].size())};
}

std::vector<double> Tally::own_times(const Run& run, const PathMask& mask) const {
  std::vector<double> seconds(tree_.paths.size());
  for (const PathTime& time : run.self_times) {
    if (mask[time.path]) seconds[time.path] += time.seconds;
  }
  return seconds;
}

PartTimes Tally::part_times(const PathMask& mask) const {
  PartTimes times{std::vector<Series>(parts_.size(), zeros()), zeros()};
  for (const size_t side : kSides) {
    for (size_t run = 0; run < tree_.runs[side].size(); ++run) {
      for (const PathTime& time : tree_.runs[side][run].self_times) {
        if (!mask[time.path]) continue;
        times.whole[side][run] += time.seconds;
        const uint32_t part = first_part_[owners_[time.path]];
        if (part != kNone) times.parts[part][side][run] += time.seconds;
      }
      std::vector<double> seconds = own_times(tree_.runs[side][run], mask);
      tree_.paths.add_callees(seconds);
      for (PathId path = 0; path < seconds.size(); ++path) {
        if (seconds[path] == 0 || !outermost_[path]) continue;
        const uint32_t part = first_part_[tree_.paths[path].key];
        if (part != kNone) times.parts[part + 1][side][run] += seconds[path];
      }
    }
  }
  return times;
}

PathMask Tally::paths_of(Part part) const {
  PathMask mask(tree_.paths.size());
  for (PathId path = 0; path < mask.size(); ++path) {
    const analysis::CallTree::Node& node = tree_.paths[path];
    mask[path] = part.with_callees ? node.key == part.function || (node.parent != kNone && mask[node.parent])
                                   : owners_[path] == part.function;
  }
  return mask;
}

void Tally::clear_paths_of(size_t part, PathMask& mask) const {
  PathMask others = paths_of(parts_[part]);
  others.flip();
  mask = both(std::move(mask), others);
}

std::vector<Series> Tally::path_times(const std::vector<PathId>& paths, const PathMask& mask) const {
  std::vector<Series> times(paths.size(), zeros());
  for (const size_t side : kSides) {
    for (size_t run = 0; run < tree_.runs[side].size(); ++run) {
      std::vector<double> seconds = own_times(tree_.runs[side][run], mask);
      tree_.paths.add_callees(seconds);
      for (size_t i = 0; i < paths.size(); ++i) times[i][side][run] = seconds[paths[i]];
    }
  }
  return times;
}

BySide<std::vector<double>> Tally::mean_path_times(const PathMask& mask) const {
  BySide<std::vector<double>> seconds;
  for (const size_t side : kSides) {
    seconds[side].resize(tree_.paths.size());
    const auto runs = static_cast<double>(tree_.runs[side].size());
    for (const Run& run : tree_.runs[side]) {
      for (const PathTime& time : run.self_times) {
        if (mask[time.path]) seconds[side][time.path] += time.seconds / runs;
      }
    }
    tree_.paths.add_callees(seconds[side]);
  }
  return seconds;
}

}  // namespace prof::gate
