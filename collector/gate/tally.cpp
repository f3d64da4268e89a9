#include "collector/gate/tally.h"

#include <algorithm>
#include <cmath>

namespace prof::gate {
namespace {

// Smaller functions cannot move the total, and each one tested makes the test of all others stricter.
constexpr double kSmallestTestedShare = 0.002;
// Bounds memory when stacks are thousands of distinct functions deep.
constexpr size_t kMostTestedFunctions = 5000;

void add_to_run(Amounts& amounts, size_t side, size_t run, analysis::Estimate amount) {
  amounts[side][run] += amount.value;
  if (amount.variance == 0) return;
  amounts.sampling_variance[side] += amount.variance / std::pow(static_cast<double>(amounts[side].size()), 2);
}

}  // namespace

PathMask both(PathMask first, const PathMask& second) {
  for (PathId id = 0; id < first.size(); ++id) first[id] = first[id] && second[id];
  return first;
}

BySide<double> means(const Series& series) { return {mean(series[kBase]), mean(series[kNew])}; }

Amounts minus(Amounts whole, const Series& part) {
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
  const BySide<std::vector<double>> by_path = mean_path_amounts(everything());
  std::vector<double> amount(tree_.functions.size());
  std::vector<double> growth(tree_.functions.size());
  double whole = 0;
  for (PathId path = 0; path < tree_.paths.size(); ++path) {
    const double both = by_path[kBase][path] + by_path[kNew][path];
    if (outermost_[path]) {
      amount[tree_.paths[path].key] += both;
      growth[tree_.paths[path].key] += by_path[kNew][path] - by_path[kBase][path];
    }
    if (tree_.paths[path].parent == kNone) whole += both;
  }
  // Without sampling error, the smallest change can be proven, and can break a threshold of 0.
  const auto all_exact = [](const std::vector<Run>& runs) {
    return std::ranges::all_of(runs,
                               [](const Run& run) { return run.total_is_sampled && run.sample_amount == 0; });
  };
  const bool is_exact = std::ranges::all_of(tree_.runs, all_exact);
  std::vector<FunctionId> chosen;
  for (FunctionId function = 0; function < amount.size(); ++function) {
    if (amount[function] > whole * kSmallestTestedShare || (is_exact && std::abs(growth[function]) >= 0.5))
      chosen.push_back(function);
  }
  std::ranges::stable_sort(chosen, [&](FunctionId a, FunctionId b) { return amount[a] > amount[b]; });
  chosen.resize(std::min(chosen.size(), kMostTestedFunctions));

  first_part_.assign(tree_.functions.size(), kNone);
  for (const FunctionId function : chosen) {
    first_part_[function] = static_cast<uint32_t>(parts_.size());
    parts_.push_back({function, false});
    parts_.push_back({function, true});
  }
}

Amounts Tally::zeros() const {
  return {
      Series{std::vector<double>(tree_.runs[kBase].size()), std::vector<double>(tree_.runs[kNew].size())}};
}

std::vector<analysis::Estimate> Tally::path_totals(const Run& run, const PathMask& mask) const {
  std::vector<analysis::Estimate> totals(tree_.paths.size());
  for (const PathAmount& own : run.self_amounts) {
    if (mask[own.path]) totals[own.path] += {own.amount, own.variance};
  }
  tree_.paths.add_callees(totals);
  return totals;
}

PartAmounts Tally::part_amounts(const PathMask& mask) const {
  PartAmounts amounts{std::vector<Amounts>(parts_.size(), zeros()), zeros()};
  for (const size_t side : kSides) {
    for (size_t run = 0; run < tree_.runs[side].size(); ++run) {
      for (const PathAmount& own : tree_.runs[side][run].self_amounts) {
        if (!mask[own.path]) continue;
        add_to_run(amounts.whole, side, run, {own.amount, own.variance});
        const uint32_t part = first_part_[owners_[own.path]];
        if (part != kNone) add_to_run(amounts.parts[part], side, run, {own.amount, own.variance});
      }
      const std::vector<analysis::Estimate> totals = path_totals(tree_.runs[side][run], mask);
      for (PathId path = 0; path < totals.size(); ++path) {
        if (totals[path].value == 0 || !outermost_[path]) continue;
        const uint32_t part = first_part_[tree_.paths[path].key];
        if (part != kNone) add_to_run(amounts.parts[part + 1], side, run, totals[path]);
      }
    }
  }
  return amounts;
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

std::vector<Amounts> Tally::path_amounts(const std::vector<PathId>& paths, const PathMask& mask) const {
  std::vector<Amounts> amounts(paths.size(), zeros());
  for (const size_t side : kSides) {
    for (size_t run = 0; run < tree_.runs[side].size(); ++run) {
      const std::vector<analysis::Estimate> totals = path_totals(tree_.runs[side][run], mask);
      for (size_t i = 0; i < paths.size(); ++i) add_to_run(amounts[i], side, run, totals[paths[i]]);
    }
  }
  return amounts;
}

BySide<std::vector<double>> Tally::mean_path_amounts(const PathMask& mask) const {
  BySide<std::vector<double>> amount;
  for (const size_t side : kSides) {
    amount[side].resize(tree_.paths.size());
    const auto runs = static_cast<double>(tree_.runs[side].size());
    for (const Run& run : tree_.runs[side]) {
      for (const PathAmount& own : run.self_amounts) {
        if (mask[own.path]) amount[side][own.path] += own.amount / runs;
      }
    }
    tree_.paths.add_callees(amount[side]);
  }
  return amount;
}

}  // namespace prof::gate
