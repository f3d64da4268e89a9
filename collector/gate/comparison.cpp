#include "collector/gate/comparison.h"

#include <algorithm>
#include <cmath>

#include "collector/gate/blame.h"
#include "collector/gate/change_meter.h"
#include "collector/gate/largest_changes.h"

namespace prof::gate {
namespace {

// About a pixel of a flame graph.
constexpr double kSmallestPathShare = 0.001;
// Bounds memory and the page's size when stacks are very deep.
constexpr size_t kMostComparedPaths = 20000;
// A caller is not listed when changed callees hold this much of its change.
constexpr double kExplainedByCallees = 0.7;

bool is_spread_out(const ChangeMeter& meter) {
  if (dominant_part(meter)) return false;
  const double half = meter.estimator.total().estimate / 2;
  // That bound is measured against the rest of the program, which would have grown by the other half.
  double most_seconds = meter.reference.blameable_seconds * (1 + std::max(half, 0.0));
  // A new function is tested only through its caller, which may be too large to single out.
  for (size_t part = 1; part < meter.tally.parts().size(); part += 2) {
    if (!meter.tally.tree().functions[meter.tally.parts()[part].function].sampled[kBase])
      most_seconds = std::max(most_seconds, mean(meter.amounts.parts[part][kNew]));
  }
  return !meter.reference.moved && most_seconds * meter.share_per_unit() < half;
}

void swap_sides(MatchedRuns& tree) {
  std::swap(tree.runs[kBase], tree.runs[kNew]);
  for (TreeFunction& function : tree.functions) std::swap(function.sampled[kBase], function.sampled[kNew]);
}

struct Gains {
  std::vector<Culprit> culprits;
  bool spread_out = false;
};

// A gain is a slowdown with the sides swapped. Marks its paths in `unexplained`, and leaves the tree as it
// was.
Gains find_gains(MatchedRuns& tree, Design design, PathMask& unexplained) {
  swap_sides(tree);
  const ChangeMeter meter(tree, design);
  Gains gains{find_culprits(meter, unexplained), is_spread_out(meter)};
  const BySide<double> totals = means(meter.estimator.totals());
  const double to_base = totals[kBase] > 0 && totals[kNew] > 0 ? totals[kBase] / totals[kNew] : 1;
  swap_sides(tree);
  for (Culprit& gain : gains.culprits) {
    const auto& [amount, change, trend] = gain.time;
    std::swap(gain.function.sampled[kBase], gain.function.sampled[kNew]);
    gain.time = {{amount[kNew], amount[kBase]},
                 Interval{-change.estimate, -change.high, -change.low}.times(to_base),
                 Trend::shrank};
  }
  return gains;
}

Evidence evidence_from(const ChangeMeter& meter, PathMask& unexplained) {
  Evidence evidence;
  evidence.total = meter.estimator.total();
  const Design& design = meter.estimator.design();
  evidence.growth = interval_of(meter.estimator.absolute(meter.estimator.totals()), design);
  if (meter.reference.moved) {
    evidence.relative = meter.against_reference(*meter.reference.moved, {}, 1).change;
  }
  evidence.hidden = meter.reference.hidden_seconds * meter.share_per_unit() * design.sharing_cost.high;
  evidence.spread_out = is_spread_out(meter);
  const Interval sampled = meter.as_measured(meter.amounts.whole, 1).change;
  const double half = evidence.total.estimate / 2;
  evidence.outside_samples = design.is_timed() && (half > 0 ? sampled.high < half : sampled.low > half);
  evidence.culprits = find_culprits(meter, unexplained);
  return evidence;
}

void add_gains(Gains gains, Evidence& evidence) {
  evidence.gains = std::move(gains.culprits);
  if (evidence.total.estimate < 0) evidence.spread_out = gains.spread_out;
}

std::vector<Culprit> notable_changes(const ChangeMeter& meter, const Evidence& evidence,
                                     const PathMask& unexplained) {
  std::vector<Culprit> changes = evidence.culprits;
  changes.insert(changes.end(), evidence.gains.begin(), evidence.gains.end());
  for (Culprit& change : find_largest_changes(meter, unexplained)) {
    if (std::ranges::count(changes, change.key, &Culprit::key) == 0) changes.push_back(std::move(change));
  }
  std::ranges::stable_sort(changes, std::greater(), [](const Culprit& change) {
    return std::pair(change.time.is_proven(), std::abs(change.time.change.estimate));
  });
  return changes;
}

// A function of one side only has changed nothing unless an owner's time moved the same way.
void excuse_moved_code(const ChangeMeter& meter, std::vector<FunctionChange>& functions) {
  const MatchedRuns& tree = meter.tally.tree();
  std::vector<FunctionChange*> rows(tree.functions.size());
  for (size_t i = 0; i < functions.size(); ++i) rows[meter.tally.parts()[2 * i].function] = &functions[i];
  std::vector<bool> confirmed(tree.functions.size());
  for (PathId path = 0; path < tree.paths.size(); ++path) {
    const FunctionChange* row = rows[tree.paths[path].key];
    const FunctionChange* owner = rows[meter.tally.owner(path)];
    if (row == nullptr || owner == nullptr) continue;
    if (row == owner || owner->self.trend == row->total.trend || owner->total.trend == row->total.trend) {
      confirmed[tree.paths[path].key] = true;
    }
  }
  for (FunctionId function = 0; function < rows.size(); ++function) {
    if (rows[function] != nullptr && !confirmed[function]) rows[function]->total.trend = Trend::within_noise;
  }
}

// A function that is already proven to have changed need not prove it again among all the others.
size_t tests_for(FunctionId function, const std::vector<Culprit>& changes, size_t among) {
  const auto change = std::ranges::find(changes, function, &Culprit::key);
  return change != changes.end() && change->time.is_proven() ? 1 : among;
}

std::vector<FunctionChange> function_changes(const ChangeMeter& meter, const std::vector<Culprit>& changes) {
  const std::vector<Part>& parts = meter.tally.parts();
  const auto measure = [&](size_t part) {
    return meter.by_either_evidence(meter.amounts.parts[part], meter.reference.amounts.parts[part],
                                    tests_for(parts[part].function, changes, parts.size()));
  };
  std::vector<FunctionChange> functions;
  for (size_t self = 0; self < parts.size(); self += 2) {
    functions.push_back(
        {meter.tally.tree().functions[parts[self].function], measure(self), measure(self + 1)});
  }
  excuse_moved_code(meter, functions);
  std::ranges::stable_sort(functions, std::greater(), [](const FunctionChange& row) {
    return std::pair(row.self.is_proven(), std::abs(row.self.change.estimate));
  });
  return functions;
}

// In order of id. A caller is never smaller than its callee, so each one's parent is there too.
std::vector<PathId> largest_paths(const ChangeMeter& meter) {
  const BySide<std::vector<double>> amount = meter.tally.mean_path_amounts(meter.tally.everything());
  const auto size_of = [&](PathId path) { return amount[kBase][path] + amount[kNew][path]; };
  const BySide<double> whole = means(meter.amounts.whole);
  std::vector<PathId> paths;
  for (PathId path = 0; path < amount[kBase].size(); ++path) {
    if (size_of(path) > (whole[kBase] + whole[kNew]) * kSmallestPathShare) paths.push_back(path);
  }
  std::ranges::stable_sort(paths, std::greater(), size_of);
  paths.resize(std::min(paths.size(), kMostComparedPaths));
  std::ranges::sort(paths);
  return paths;
}

void mark_sources(std::vector<PathChange>& paths) {
  // What the changed paths below each one account for.
  std::vector<double> explained(paths.size());
  for (size_t i = paths.size(); i-- > 0;) {
    const double change = paths[i].total.change.estimate;
    const bool changed = paths[i].total.trend != Trend::within_noise;
    paths[i].is_source = changed && explained[i] / change < kExplainedByCallees;
    if (paths[i].parent != kNone) explained[paths[i].parent] += changed ? change : explained[i];
  }
}

std::vector<PathChange> path_changes(const ChangeMeter& meter) {
  const MatchedRuns& tree = meter.tally.tree();
  const std::vector<PathId> paths = largest_paths(meter);
  const std::vector<Amounts> amounts = meter.tally.path_amounts(paths, meter.tally.everything());
  const std::vector<Amounts> in_reference = meter.tally.path_amounts(paths, meter.reference.paths);
  std::vector<uint32_t> index_of(tree.paths.size(), kNone);
  std::vector<PathChange> changes;
  for (size_t i = 0; i < paths.size(); ++i) {
    const analysis::CallTree::Node& node = tree.paths[paths[i]];
    PathChange row{.parent = node.parent == kNone ? kNone : index_of[node.parent],
                   .key = node.key,
                   .function = tree.functions[node.key].label(),
                   .total = meter.by_either_evidence(amounts[i], in_reference[i], paths.size())};
    if (row.parent != kNone) {
      const PathChange& caller = changes[row.parent];
      // A path of one side only, under a caller that did not change with it, is code that moved.
      const bool one_sided = std::ranges::min(row.total.amount) == 0;
      if (one_sided && caller.total.trend != row.total.trend) row.total.trend = Trend::within_noise;
    }
    index_of[paths[i]] = static_cast<uint32_t>(i);
    changes.push_back(std::move(row));
  }
  mark_sources(changes);
  return changes;
}

}  // namespace

std::vector<std::string> Comparison::names_on(uint32_t path) const {
  std::vector<std::string> names;
  for (; path != kNone; path = paths[path].parent) names.push_back(paths[path].function);
  std::ranges::reverse(names);
  return names;
}

// Only a gain of the whole keeps an experiment going, so no other is sought.
Evidence weigh_evidence(MatchedRuns tree, Design design) {
  PathMask unexplained(tree.paths.size(), true);
  Evidence evidence = evidence_from(ChangeMeter(tree, design), unexplained);
  if (evidence.total.high < 0) add_gains(find_gains(tree, design, unexplained), evidence);
  return evidence;
}

Comparison compare_runs(MatchedRuns tree, Design design) {
  PathMask unexplained(tree.paths.size(), true);
  Gains gains = find_gains(tree, design, unexplained);
  ChangeMeter meter(tree, design);
  Comparison comparison{.design = design,
                        .run_totals = meter.estimator.totals(),
                        .sampled = means(meter.amounts.whole),
                        .evidence = evidence_from(meter, unexplained)};
  add_gains(std::move(gains), comparison.evidence);
  // The rest is looked at once, and had no say in when to stop.
  design.sequential = false;
  meter.estimator = Estimator(tree, design);
  if (design.can_prove()) comparison.changes = notable_changes(meter, comparison.evidence, unexplained);
  comparison.functions = function_changes(meter, comparison.changes);
  comparison.paths = path_changes(meter);
  return comparison;
}

}  // namespace prof::gate
