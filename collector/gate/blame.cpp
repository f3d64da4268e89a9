#include "collector/gate/blame.h"

#include <algorithm>
#include <optional>

namespace prof::gate {
namespace {

constexpr size_t kMostCulprits = 5;
// A wrapper and the function it calls explain a slowdown equally well, but for a stray sample.
constexpr double kTiedFit = 0.97;
// A caller that is little more than the true culprit fits about this well, and noise may put it first.
constexpr double kRivalFit = 0.7;
// One function or path stands for a slowdown when it holds this much of it.
constexpr double kBulkOfGrowth = 0.8;

struct Suspect {
  size_t part = 0;
  TimeChange time;
  double fit = 0;
  PathId path = kNone;
};

bool is_system_code(const TreeFunction& function) {
  // Debian's own libraries name their sources by relative paths.
  return !function.file.starts_with('/') || function.file.starts_with("/usr/include/") ||
         function.file.starts_with("/usr/lib/") || function.file.starts_with("/usr/bin/../") ||
         function.file.starts_with("/rustc/");
}

// What each path gained, callees included, among the paths in `mask`.
std::vector<double> path_growth(const ChangeMeter& meter, const PathMask& mask) {
  BySide<std::vector<double>> seconds = meter.tally.mean_path_times(mask);
  const double scale = meter.reference.moved ? meter.reference.new_to_base_speed() : 1;
  for (size_t path = 0; path < mask.size(); ++path) {
    seconds[kNew][path] = seconds[kNew][path] * scale - seconds[kBase][path];
  }
  return seconds[kNew];
}

PathId most_grown_path(const MatchedRuns& tree, FunctionId function, const std::vector<double>& growth) {
  PathId best = kNone;
  for (PathId path = 0; path < growth.size(); ++path) {
    if (tree.paths[path].key != function) continue;
    if (best == kNone || growth[path] > growth[best]) best = path;
  }
  return best;
}

// A new function is tested as part of its caller, but is the better name for growth of just its size.
PathId descend_into_new_code(const ChangeMeter& meter, PathId path, const std::vector<double>& growth) {
  const MatchedRuns& tree = meter.tally.tree();
  const double gained = growth[path];
  for (PathId callee = path + 1; callee < growth.size(); ++callee) {
    if (tree.paths[callee].parent != path || tree.functions[tree.paths[callee].key].sampled[kBase]) {
      continue;
    }
    if (growth[callee] >= gained * kBulkOfGrowth && growth[callee] * kBulkOfGrowth <= gained) return callee;
  }
  return path;
}

// Of all that contain a slowdown, the smallest fits best: `main` gains as much, but barely grows.
double fit_of(const ChangeMeter& meter, const TimeChange& time, double gained) {
  const double size = time.seconds[kBase] * meter.share_per_second() + time.change.estimate;
  return gained * gained / size;
}

std::vector<Suspect> suspects_among(const ChangeMeter& meter, const PartTimes& times,
                                    const PartTimes& in_reference, size_t tests) {
  const std::vector<Part>& parts = meter.tally.parts();
  std::vector<Suspect> suspects;
  for (size_t self = 0; self < parts.size(); self += 2) {
    const size_t total = self + 1;
    const bool is_matched = meter.tally.tree().functions[parts[self].function].on_both_sides();
    const TimeChange with_callees =
        meter.against_reference(times.parts[total], in_reference.parts[total], tests);
    for (const size_t part : {self, total}) {
      if (part == total && !is_matched) continue;
      const TimeChange time = meter.against_reference(times.parts[part], in_reference.parts[part], tests);
      // Time that only moved up from a callee, as inlining does it, is no slowdown.
      const double gained = std::min(time.change.estimate, with_callees.change.estimate);
      if (time.trend != Trend::slower || gained <= 0) continue;
      suspects.push_back({part, time, fit_of(meter, time, gained)});
    }
  }
  return suspects;
}

// Among equals, the innermost of the program's own functions, or else the outermost system function.
Suspect best_suspect(const ChangeMeter& meter, std::vector<Suspect> suspects,
                     const std::vector<double>& growth) {
  const MatchedRuns& tree = meter.tally.tree();
  const double best_fit = std::ranges::max(suspects, {}, &Suspect::fit).fit;
  std::erase_if(suspects, [&](const Suspect& suspect) { return suspect.fit < best_fit * kTiedFit; });
  for (Suspect& suspect : suspects) {
    suspect.path = most_grown_path(tree, meter.tally.parts()[suspect.part].function, growth);
  }
  return std::ranges::max(suspects, {}, [&](const Suspect& suspect) {
    const Part part = meter.tally.parts()[suspect.part];
    const TreeFunction& function = tree.functions[part.function];
    // Without source files nothing tells the two apart, and the innermost says most.
    const bool prefer_inner = function.file.empty() || !is_system_code(function);
    const auto depth = static_cast<int64_t>(suspect.path);  // callees have higher ids
    return std::tuple(!is_system_code(function), prefer_inner ? depth : -depth, part.with_callees);
  });
}

bool has_rival(const ChangeMeter& meter, const Suspect& suspect, const std::vector<Suspect>& suspects) {
  return std::ranges::any_of(suspects, [&](const Suspect& other) {
    return meter.tally.parts()[other.part].function != meter.tally.parts()[suspect.part].function &&
           other.fit > suspect.fit * kRivalFit && other.fit < suspect.fit * kTiedFit;
  });
}

Culprit culprit_at(const ChangeMeter& meter, PathId path, const TimeChange& time, const Series& seconds) {
  const MatchedRuns& tree = meter.tally.tree();
  Culprit culprit;
  culprit.function = culprit.site = tree.functions[tree.paths[path].key];
  for (PathId caller = path; caller != kNone; caller = tree.paths[caller].parent) {
    if (is_system_code(tree.functions[tree.paths[caller].key])) continue;
    culprit.site = tree.functions[tree.paths[caller].key];
    break;
  }
  for (const analysis::Key key : tree.paths.keys_on(path))
    culprit.path.push_back(tree.functions[key].label());
  culprit.time = time;
  culprit.slower_in_seconds =
      interval_of(meter.estimator.absolute(seconds), meter.estimator.design()).low > 0;
  return culprit;
}

// On a steady machine whose functions vary each in its own way, seconds are better evidence than shares. A
// culprit must then hold most of the growth, and clearly more than a slowdown of everything would give it.
std::optional<Culprit> culprit_by_seconds(const ChangeMeter& meter) {
  const double total_growth = meter.estimator.total().estimate;
  const std::vector<Part>& parts = meter.tally.parts();
  std::vector<Suspect> suspects;
  bool proven = false;
  for (size_t part = 0; part < parts.size() && total_growth > 0; ++part) {
    const Series& seconds = meter.times.parts[part];
    const bool is_matched = meter.tally.tree().functions[parts[part].function].on_both_sides();
    if (parts[part].with_callees && !is_matched) continue;
    const TimeChange time = meter.in_seconds(seconds, 1);
    const double share = time.seconds[kBase] * meter.share_per_second();
    const TimeChange with_callees = meter.in_seconds(meter.times.parts[part | 1], 1);
    const double gained = std::min(time.change.estimate, with_callees.change.estimate);
    if (gained < total_growth / 2 || time.trend != Trend::slower) continue;
    // As with shares, the best name for a slowdown need not be the one that proves it.
    proven = proven || (time.change.low > share * total_growth &&
                        meter.in_seconds(seconds, parts.size()).trend == Trend::slower);
    suspects.push_back({part, time, fit_of(meter, time, gained)});
  }
  if (!proven) return {};
  const std::vector<double> growth = path_growth(meter, meter.tally.everything());
  const Suspect suspect = best_suspect(meter, suspects, growth);
  Culprit culprit = culprit_at(meter, descend_into_new_code(meter, suspect.path, growth), suspect.time,
                               meter.times.parts[suspect.part]);
  culprit.has_rival = has_rival(meter, suspect, suspects);
  return culprit;
}

// A function that is nearly the whole program has nothing to move against, so seconds must name it.
std::optional<Culprit> dominant_culprit(const ChangeMeter& meter) {
  const BySide<double> totals = means(meter.estimator.totals());
  const std::vector<Part>& parts = meter.tally.parts();
  for (size_t self = 0; self < parts.size(); self += 2) {
    const Series& seconds = meter.times.parts[self];
    if (mean(seconds[kNew]) < totals[kNew] * kBulkOfGrowth) continue;
    const TimeChange time = meter.by_either_evidence(seconds, meter.reference.times.parts[self], 1);
    if (time.trend != Trend::slower) continue;
    const std::vector<double> growth = path_growth(meter, meter.tally.everything());
    const PathId path = most_grown_path(meter.tally.tree(), parts[self].function, growth);
    return culprit_at(meter, descend_into_new_code(meter, path, growth), time, seconds);
  }
  return {};
}

}  // namespace

std::vector<Culprit> find_culprits(const ChangeMeter& meter) {
  std::vector<Culprit> culprits;
  PathMask unblamed = meter.tally.everything();
  PathMask unblamed_reference = meter.reference.paths;
  while (meter.reference.moved && culprits.size() < kMostCulprits) {
    const PartTimes times = meter.tally.part_times(unblamed);
    const PartTimes in_reference = meter.tally.part_times(unblamed_reference);
    if (suspects_among(meter, times, in_reference, times.parts.size()).empty()) break;
    // That something slowed down is now settled. The best name for it need not be the first to prove it.
    const std::vector<Suspect> suspects = suspects_among(meter, times, in_reference, 1);
    const std::vector<double> growth = path_growth(meter, unblamed);
    const Suspect suspect = best_suspect(meter, suspects, growth);
    const PathId path = descend_into_new_code(meter, suspect.path, growth);
    culprits.push_back(culprit_at(meter, path, suspect.time, times.parts[suspect.part]));
    culprits.back().has_rival = has_rival(meter, suspect, suspects);

    const PathMask blamed = meter.tally.paths_of(meter.tally.parts()[suspect.part]);
    for (PathId id = 0; id < blamed.size(); ++id) {
      if (blamed[id]) unblamed[id] = unblamed_reference[id] = false;
    }
  }
  std::ranges::stable_sort(culprits, std::greater(), [](const Culprit& c) { return c.time.change.estimate; });
  if (culprits.empty()) {
    std::optional<Culprit> culprit = dominant_culprit(meter);
    if (!culprit) culprit = culprit_by_seconds(meter);
    if (culprit) culprits.push_back(std::move(*culprit));
  }
  return culprits;
}

}  // namespace prof::gate
