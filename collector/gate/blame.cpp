#include "collector/gate/blame.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "collector/gate/culprit.h"

namespace prof::gate {
namespace {

constexpr size_t kMostCulprits = 5;
// A wrapper and the function it calls explain a slowdown equally well, but for a stray sample.
constexpr double kTiedFit = 0.97;
// A caller that is little more than the true culprit fits about this well, and noise may put it first.
constexpr double kRivalFit = 0.7;
// A named callee that holds this much of an unnamed function's growth may stand for it.
constexpr double kShareOfNamedCallee = 0.4;
constexpr double kLeastShareOfLikelyCulprit = 0.25;
// Exact amounts prove changes of a few bytes, which are not worth a line beside a large one.
constexpr double kLeastShareOfFirstCulprit = 0.05;
// A change that is known to within this fraction keeps its place among its rivals.
constexpr double kFirmReach = 0.15;
constexpr size_t kFewestCallersOfHelper = 3;

struct Suspect {
  size_t part = 0;
  AmountChange time;
  double fit = 0;
  PathId path = kNone;
};

// Of all that contain a slowdown, the smallest fits best: `main` gains as much, but barely grows.
double fit_of(const ChangeMeter& meter, const AmountChange& time, double gained) {
  const double size = time.amount[kBase] * meter.share_per_unit() + time.change.estimate;
  return gained * gained / size;
}

// For each function, whether it is on one side only and has not merely taken over another's amount, as one
// that was renamed has. New code tends to allocate through old helpers, and is then the better name.
std::vector<bool> added_functions(const ChangeMeter& meter) {
  const MatchedRuns& tree = meter.tally.tree();
  std::vector<bool> added(tree.functions.size());
  if (meter.estimator.design().is_timed()) return added;
  const std::vector<double> growth = path_growth(meter, meter.tally.everything());
  const BySide<double> whole = means(meter.amounts.whole);
  std::vector<double> under_old_code(growth.size());  // the growth of the nearest caller on both sides
  std::vector<double> balance(added.size());
  for (PathId path = 0; path < growth.size(); ++path) {
    const auto [parent, key] = tree.paths[path];
    under_old_code[path] = parent == kNone ? whole[kNew] - whole[kBase] : under_old_code[parent];
    if (tree.functions[key].on_both_sides()) {
      under_old_code[path] = growth[path];
    } else if (meter.tally.is_outermost(path)) {
      balance[key] += std::min(growth[path], under_old_code[path]) - growth[path] * kBulkOfGrowth;
      added[key] = balance[key] > 0;
    }
  }
  return added;
}

std::vector<Suspect> suspects_among(const ChangeMeter& meter, const PartAmounts& amounts,
                                    const PartAmounts& in_reference, size_t tests, Bar bar = Bar::proven) {
  const std::vector<Part>& parts = meter.tally.parts();
  const std::vector<bool> added = added_functions(meter);
  std::vector<Suspect> suspects;
  for (size_t self = 0; self < parts.size(); self += 2) {
    const size_t total = self + 1;
    const bool is_matched = meter.tally.tree().functions[parts[self].function].on_both_sides();
    const AmountChange with_callees =
        meter.against_reference(amounts.parts[total], in_reference.parts[total], tests, bar);
    for (const size_t part : {self, total}) {
      if (part == total && !is_matched && !added[parts[self].function]) continue;
      const AmountChange time =
          meter.against_reference(amounts.parts[part], in_reference.parts[part], tests, bar);
      // Time that only moved up from a callee, as inlining does it, is no slowdown.
      const double gained = std::min(time.change.estimate, with_callees.change.estimate);
      if (time.trend != Trend::grew || gained <= 0) continue;
      suspects.push_back({part, time, fit_of(meter, time, gained)});
    }
  }
  return suspects;
}

const TreeFunction& function_of(const ChangeMeter& meter, const Suspect& suspect) {
  return meter.tally.tree().functions[meter.tally.parts()[suspect.part].function];
}

// Such as xmalloc, whose callers decide what it allocates.
bool is_allocation_helper(const ChangeMeter& meter, FunctionId function) {
  if (meter.estimator.design().is_timed()) return false;
  const analysis::CallTree& paths = meter.tally.tree().paths;
  std::set<FunctionId> callers;
  for (PathId path = 0; path < paths.size() && callers.size() < kFewestCallersOfHelper; ++path) {
    if (paths[path].key == function && paths[path].parent != kNone)
      callers.insert(paths[paths[path].parent].key);
  }
  return callers.size() >= kFewestCallersOfHelper;
}

// A name beats an offset that fits only somewhat better. Among equals, the innermost of the program's own
// functions, or else the outermost system function, a script's first.
Suspect best_suspect(const ChangeMeter& meter, std::vector<Suspect> suspects,
                     const std::vector<double>& growth) {
  const MatchedRuns& tree = meter.tally.tree();
  const auto keep_best = [&](double share_of_fit) {
    const double best_fit = std::ranges::max(suspects, {}, &Suspect::fit).fit;
    std::erase_if(suspects, [&](const Suspect& suspect) { return suspect.fit < best_fit * share_of_fit; });
  };
  const auto is_unnamed = [&](const Suspect& suspect) {
    return !has_telling_name(function_of(meter, suspect));
  };
  keep_best(kRivalFit);
  if (!std::ranges::all_of(suspects, is_unnamed)) std::erase_if(suspects, is_unnamed);
  keep_best(kTiedFit);
  for (Suspect& suspect : suspects) {
    suspect.path = most_grown_path(tree, meter.tally.parts()[suspect.part].function, growth);
  }
  return std::ranges::max(suspects, {}, [&](const Suspect& suspect) {
    const Part part = meter.tally.parts()[suspect.part];
    const TreeFunction& function = tree.functions[part.function];
    // Without source files nothing tells the two apart, and the innermost says most.
    // So it does for the heap, where a whole path often grows alike.
    const bool inner_says_most = function.file.empty() || !meter.estimator.design().is_timed();
    const bool prefer_inner = (inner_says_most && !function.script) || !is_system_code(function);
    const auto depth = static_cast<int64_t>(suspect.path);  // callees have higher ids
    return std::tuple(!is_system_code(function), function.script.has_value() && is_system_code(function),
                      !is_allocation_helper(meter, part.function), prefer_inner ? depth : -depth,
                      part.with_callees);
  });
}

bool has_rival(const ChangeMeter& meter, const Suspect& suspect, const std::vector<Suspect>& suspects) {
  return std::ranges::any_of(suspects, [&](const Suspect& other) {
    const TreeFunction& function = function_of(meter, other);
    return &function != &function_of(meter, suspect) && has_telling_name(function) &&
           other.fit > suspect.fit * kRivalFit && other.fit < suspect.fit * kTiedFit;
  });
}

// Clears the paths that it blames in `unblamed`, within which `times` and `growth` were taken.
Culprit blame(const ChangeMeter& meter, Suspect suspect, const PartAmounts& amounts,
              const std::vector<double>& growth, PathMask& unblamed) {
  const MatchedRuns& tree = meter.tally.tree();
  const AmountChange as_measured = meter.as_measured(amounts.parts[suspect.part], 1);
  const bool grew_as_measured = as_measured.change.low > 0;
  if (meter.estimator.design().together && grew_as_measured) suspect.time = as_measured;
  std::optional<TreeFunction> callee;
  const PathId named = answerable_caller(tree, suspect.path);
  if (const uint32_t caller = meter.tally.part_of(tree.paths[named].key);
      named != suspect.path && caller != kNone) {
    // The caller's figures are the ones to quote, unless its other callees blur them.
    const AmountChange whole =
        meter.by_either_evidence(amounts.parts[caller + 1], meter.reference.amounts.parts[caller + 1], 1);
    if (whole.trend == Trend::grew) {
      callee = tree.functions[tree.paths[suspect.path].key];
      // Another script's function that calls it more is another finding.
      if (!tree.functions[tree.paths[named].key].script) meter.tally.clear_paths_of(suspect.part, unblamed);
      suspect = {caller + 1, whole, 0, named};
    }
  }
  meter.tally.clear_paths_of(suspect.part, unblamed);
  Culprit culprit = culprit_at(meter, suspect.path, suspect.time, growth);
  if (callee) culprit.callee = std::move(callee);
  culprit.grew_as_measured = grew_as_measured;
  return culprit;
}

// The nearest caller with a name may be an interpreter's main loop, and then a callee says more.
std::optional<Suspect> named_callee_of(const ChangeMeter& meter, const Suspect& unnamed,
                                       const PartAmounts& amounts, const PathMask& unblamed) {
  const PathMask inside =
      both(unblamed, meter.tally.paths_of({meter.tally.parts()[unnamed.part].function, true}));
  const std::vector<double> growth = path_growth(meter, inside);
  const PartAmounts in_reference = meter.tally.part_amounts(both(unblamed, meter.reference.paths));
  std::vector<Suspect> suspects = suspects_among(meter, amounts, in_reference, 1, Bar::likely);
  std::erase_if(suspects, [&](const Suspect& other) {
    if (!has_telling_name(function_of(meter, other))) return true;
    const PathId path = most_grown_path(meter.tally.tree(), meter.tally.parts()[other.part].function, growth);
    return growth[path] < growth[unnamed.path] * kShareOfNamedCallee;
  });
  if (suspects.empty()) return {};
  const Suspect best = best_suspect(meter, suspects, growth);
  return inside[best.path] ? std::optional(best) : std::nullopt;
}

Culprit blame_best(const ChangeMeter& meter, const std::vector<Suspect>& suspects, const PartAmounts& amounts,
                   PathMask& unblamed) {
  const std::vector<double> growth = path_growth(meter, unblamed);
  const Suspect best = best_suspect(meter, suspects, growth);
  const Suspect named =
      function_of(meter, best).named ? best : named_callee_of(meter, best, amounts, unblamed).value_or(best);
  Culprit culprit = blame(meter, named, amounts, growth, unblamed);
  const bool answers_for_callee = culprit.function.script && culprit.callee;
  // What else the unnamed function gained is the same finding.
  if (!answers_for_callee) meter.tally.clear_paths_of(best.part, unblamed);
  culprit.is_tentative = !answers_for_callee && (has_rival(meter, best, suspects) || culprit.callee);
  if (!meter.estimator.design().is_timed() &&
      named.time.change.reach() < named.time.change.estimate * kFirmReach)
    culprit.is_tentative = false;
  return culprit;
}

// A few hundred samples a second take long to single a function out from hundreds. Once the total shows that
// something grew, it is enough that one stands out and holds a good part of that.
std::optional<Culprit> likely_culprit(const ChangeMeter& meter, PathMask& unblamed) {
  const Interval total = meter.estimator.total();
  const bool is_timed = meter.estimator.design().is_timed();
  if ((is_timed && !meter.estimator.design().paired) || total.low <= 0) return {};
  // The last look is taken only once, so it can ask less. Only a part that is large enough to be the culprit
  // then counts as a test.
  const bool is_last_look = !meter.estimator.design().sequential;
  const double growth = std::isinf(total.estimate) ? 1 : total.estimate;
  const double least_share = growth * kLeastShareOfLikelyCulprit;
  const auto tests = static_cast<size_t>(std::ranges::count_if(meter.amounts.parts, [&](const Amounts& part) {
    return !is_last_look || mean(part[kNew]) * meter.share_per_unit() >= least_share;
  }));
  std::vector<Suspect> suspects = suspects_among(meter, meter.amounts, meter.reference.amounts, 1,
                                                 is_last_look ? Bar::likely : Bar::proven);
  std::erase_if(suspects, [&](const Suspect& suspect) { return suspect.time.change.estimate < least_share; });
  const auto stands_out = [&](const Suspect& suspect) {
    return meter
        .against_reference(meter.amounts.parts[suspect.part], meter.reference.amounts.parts[suspect.part],
                           tests, Bar::likely)
        .is_proven();
  };
  if (std::ranges::none_of(suspects, stands_out)) return {};
  // Each is still part of the reference, which therefore grew with it.
  for (Suspect& suspect : suspects) {
    if (!is_timed) break;
    const double share =
        mean(meter.reference.amounts.parts[suspect.part][kNew]) / mean(meter.reference.amounts.whole[kNew]);
    suspect.time.change = suspect.time.change.times(1 / (1 - std::min(share, kBulkOfGrowth)));
  }
  Culprit culprit = blame_best(meter, suspects, meter.amounts, unblamed);
  culprit.is_tentative = true;
  return culprit;
}

// On a steady machine whose functions vary each in its own way, seconds are better evidence than shares. A
// culprit must then hold most of the growth, and clearly more than a slowdown of everything would give it.
std::optional<Culprit> culprit_as_measured(const ChangeMeter& meter, PathMask& unblamed) {
  const double total_growth = meter.estimator.total().estimate;
  const std::vector<Part>& parts = meter.tally.parts();
  std::vector<Suspect> suspects;
  bool proven = false;
  for (size_t part = 0; part < parts.size() && total_growth > 0; ++part) {
    const Amounts& amount = meter.amounts.parts[part];
    const bool is_matched = meter.tally.tree().functions[parts[part].function].on_both_sides();
    if (parts[part].with_callees && !is_matched) continue;
    const AmountChange time = meter.as_measured(amount, 1);
    const double share = time.amount[kBase] * meter.share_per_unit();
    const AmountChange with_callees = meter.as_measured(meter.amounts.parts[part | 1], 1);
    const double gained = std::min(time.change.estimate, with_callees.change.estimate);
    if (gained < total_growth / 2 || time.trend != Trend::grew) continue;
    // As with shares, the best name for a slowdown need not be the one that proves it.
    proven = proven || (time.change.low > share * total_growth &&
                        meter.as_measured(amount, parts.size()).trend == Trend::grew);
    suspects.push_back({part, time, fit_of(meter, time, gained)});
  }
  if (!proven) return {};
  return blame_best(meter, suspects, meter.amounts, unblamed);
}

std::optional<Culprit> dominant_culprit(const ChangeMeter& meter, PathMask& unblamed) {
  const std::optional<size_t> self = dominant_part(meter);
  if (!self) return {};
  const AmountChange time =
      meter.by_either_evidence(meter.amounts.parts[*self], meter.reference.amounts.parts[*self], 1);
  if (time.trend != Trend::grew) return {};
  const std::vector<double> growth = path_growth(meter, meter.tally.everything());
  const PathId path = most_grown_path(meter.tally.tree(), meter.tally.parts()[*self].function, growth);
  return blame(meter, {*self, time, 0, path}, meter.amounts, growth, unblamed);
}

// Where nothing stands out, the growth is still known to be under the smallest function that holds most of
// it. It explains nothing, so other changes may be listed beside it.
std::optional<Culprit> enclosing_culprit(const ChangeMeter& meter) {
  const Interval total = meter.estimator.total();
  if (!meter.estimator.design().together || total.low <= 0) return {};
  std::vector<Suspect> suspects;
  for (size_t part = 1; part < meter.amounts.parts.size(); part += 2) {
    const Suspect suspect{part, meter.as_measured(meter.amounts.parts[part], 1)};
    const TreeFunction& function = function_of(meter, suspect);
    // A function that seems new, and is larger than the growth, had another name before.
    if (has_telling_name(function) && function.name != "main" &&
        suspect.time.change.low >= total.estimate / 2 &&
        (function.on_both_sides() || suspect.time.change.estimate <= total.high)) {
      suspects.push_back({part, suspect.time, 1 / suspect.time.amount[kNew]});
    }
  }
  if (suspects.empty()) return {};
  const std::vector<double> growth = path_growth(meter, meter.tally.everything());
  const Suspect smallest = best_suspect(meter, suspects, growth);
  Culprit culprit = culprit_at(meter, smallest.path, smallest.time, growth);
  culprit.only_encloses = true;
  return culprit;
}

}  // namespace

std::optional<size_t> dominant_part(const ChangeMeter& meter) {
  const double total = mean(meter.estimator.totals()[kNew]);
  for (size_t self = 0; self < meter.tally.parts().size(); self += 2) {
    if (mean(meter.amounts.parts[self][kNew]) >= total * kBulkOfGrowth) return self;
  }
  return {};
}

std::vector<Culprit> find_culprits(const ChangeMeter& meter, PathMask& unexplained) {
  std::vector<Culprit> culprits;
  PathMask unblamed = meter.tally.everything();
  const bool is_timed = meter.estimator.design().is_timed();
  while ((meter.reference.moved || !is_timed) && culprits.size() < kMostCulprits) {
    const PartAmounts amounts = meter.tally.part_amounts(unblamed);
    const PartAmounts in_reference = meter.tally.part_amounts(both(unblamed, meter.reference.paths));
    if (suspects_among(meter, amounts, in_reference, amounts.parts.size()).empty()) break;
    // That something slowed down is now settled. The best name for it need not be the first to prove it.
    culprits.push_back(blame_best(meter, suspects_among(meter, amounts, in_reference, 1), amounts, unblamed));
  }
  std::ranges::stable_sort(culprits, std::greater(), [](const Culprit& c) { return c.time.change.estimate; });
  while (!is_timed && culprits.size() > 1 &&
         culprits.back().time.change.estimate <
             culprits.front().time.change.estimate * kLeastShareOfFirstCulprit)
    culprits.pop_back();
  if (culprits.empty()) {
    std::optional<Culprit> culprit = is_timed ? dominant_culprit(meter, unblamed) : std::nullopt;
    if (!culprit && is_timed) culprit = culprit_as_measured(meter, unblamed);
    if (!culprit) culprit = likely_culprit(meter, unblamed);
    if (!culprit) culprit = enclosing_culprit(meter);
    if (culprit) culprits.push_back(std::move(*culprit));
  }
  unexplained = both(std::move(unexplained), unblamed);
  return culprits;
}

}  // namespace prof::gate
