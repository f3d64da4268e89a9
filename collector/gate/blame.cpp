#include "collector/gate/blame.h"

#include <algorithm>
#include <optional>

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

struct Suspect {
  size_t part = 0;
  TimeChange time;
  double fit = 0;
  PathId path = kNone;
};

// Of all that contain a slowdown, the smallest fits best: `main` gains as much, but barely grows.
double fit_of(const ChangeMeter& meter, const TimeChange& time, double gained) {
  const double size = time.seconds[kBase] * meter.share_per_second() + time.change.estimate;
  return gained * gained / size;
}

std::vector<Suspect> suspects_among(const ChangeMeter& meter, const PartTimes& times,
                                    const PartTimes& in_reference, size_t tests, Bar bar = Bar::proven) {
  const std::vector<Part>& parts = meter.tally.parts();
  std::vector<Suspect> suspects;
  for (size_t self = 0; self < parts.size(); self += 2) {
    const size_t total = self + 1;
    const bool is_matched = meter.tally.tree().functions[parts[self].function].on_both_sides();
    const TimeChange with_callees =
        meter.against_reference(times.parts[total], in_reference.parts[total], tests, bar);
    for (const size_t part : {self, total}) {
      if (part == total && !is_matched) continue;
      const TimeChange time =
          meter.against_reference(times.parts[part], in_reference.parts[part], tests, bar);
      // Time that only moved up from a callee, as inlining does it, is no slowdown.
      const double gained = std::min(time.change.estimate, with_callees.change.estimate);
      if (time.trend != Trend::slower || gained <= 0) continue;
      suspects.push_back({part, time, fit_of(meter, time, gained)});
    }
  }
  return suspects;
}

const TreeFunction& function_of(const ChangeMeter& meter, const Suspect& suspect) {
  return meter.tally.tree().functions[meter.tally.parts()[suspect.part].function];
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
    const bool prefer_inner = (function.file.empty() && !function.script) || !is_system_code(function);
    const auto depth = static_cast<int64_t>(suspect.path);  // callees have higher ids
    return std::tuple(!is_system_code(function), function.script.has_value() && is_system_code(function),
                      prefer_inner ? depth : -depth, part.with_callees);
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
Culprit blame(const ChangeMeter& meter, Suspect suspect, const PartTimes& times,
              const std::vector<double>& growth, PathMask& unblamed) {
  const MatchedRuns& tree = meter.tally.tree();
  const TimeChange in_seconds = meter.in_seconds(times.parts[suspect.part], 1);
  const bool slower_in_seconds = in_seconds.change.low > 0;
  if (meter.estimator.design().together && slower_in_seconds) suspect.time = in_seconds;
  std::optional<TreeFunction> callee;
  const PathId named = answerable_caller(tree, suspect.path);
  if (const uint32_t caller = meter.tally.part_of(tree.paths[named].key);
      named != suspect.path && caller != kNone) {
    // The caller's figures are the ones to quote, unless its other callees blur them.
    const TimeChange whole =
        meter.by_either_evidence(times.parts[caller + 1], meter.reference.times.parts[caller + 1], 1);
    if (whole.trend == Trend::slower) {
      callee = tree.functions[tree.paths[suspect.path].key];
      // Another script's function that calls it more is another finding.
      if (!tree.functions[tree.paths[named].key].script) meter.tally.clear_paths_of(suspect.part, unblamed);
      suspect = {caller + 1, whole, 0, named};
    }
  }
  meter.tally.clear_paths_of(suspect.part, unblamed);
  Culprit culprit = culprit_at(meter, suspect.path, suspect.time, growth);
  if (callee) culprit.callee = std::move(callee);
  culprit.slower_in_seconds = slower_in_seconds;
  return culprit;
}

// The nearest caller with a name may be an interpreter's main loop, and then a callee says more.
std::optional<Suspect> named_callee_of(const ChangeMeter& meter, const Suspect& unnamed,
                                       const PartTimes& times, const PathMask& unblamed) {
  const PathMask inside =
      both(unblamed, meter.tally.paths_of({meter.tally.parts()[unnamed.part].function, true}));
  const std::vector<double> growth = path_growth(meter, inside);
  const PartTimes in_reference = meter.tally.part_times(both(unblamed, meter.reference.paths));
  std::vector<Suspect> suspects = suspects_among(meter, times, in_reference, 1, Bar::likely);
  std::erase_if(suspects, [&](const Suspect& other) {
    if (!has_telling_name(function_of(meter, other))) return true;
    const PathId path = most_grown_path(meter.tally.tree(), meter.tally.parts()[other.part].function, growth);
    return growth[path] < growth[unnamed.path] * kShareOfNamedCallee;
  });
  if (suspects.empty()) return {};
  const Suspect best = best_suspect(meter, suspects, growth);
  return inside[best.path] ? std::optional(best) : std::nullopt;
}

Culprit blame_best(const ChangeMeter& meter, const std::vector<Suspect>& suspects, const PartTimes& times,
                   PathMask& unblamed) {
  const std::vector<double> growth = path_growth(meter, unblamed);
  const Suspect best = best_suspect(meter, suspects, growth);
  const Suspect named =
      function_of(meter, best).named ? best : named_callee_of(meter, best, times, unblamed).value_or(best);
  Culprit culprit = blame(meter, named, times, growth, unblamed);
  const bool answers_for_callee = culprit.function.script && culprit.callee;
  // What else the unnamed function gained is the same finding.
  if (!answers_for_callee) meter.tally.clear_paths_of(best.part, unblamed);
  culprit.is_tentative = !answers_for_callee && (has_rival(meter, best, suspects) || culprit.callee);
  return culprit;
}

// A few hundred samples a second take long to single a function out from hundreds. Once the total shows that
// something grew, it is enough that one stands out and holds a good part of that.
std::optional<Culprit> likely_culprit(const ChangeMeter& meter, PathMask& unblamed) {
  const Interval total = meter.estimator.total();
  if (!meter.estimator.design().paired || total.low <= 0) return {};
  // The last look is taken only once, so it can ask less. Only a part that is large enough to be the culprit
  // then counts as a test.
  const bool is_last_look = !meter.estimator.design().sequential;
  const double least_share = total.estimate * kLeastShareOfLikelyCulprit;
  const auto tests = static_cast<size_t>(std::ranges::count_if(meter.times.parts, [&](const Series& part) {
    return !is_last_look || mean(part[kNew]) * meter.share_per_second() >= least_share;
  }));
  std::vector<Suspect> suspects =
      suspects_among(meter, meter.times, meter.reference.times, 1, is_last_look ? Bar::likely : Bar::proven);
  std::erase_if(suspects, [&](const Suspect& suspect) { return suspect.time.change.estimate < least_share; });
  const auto stands_out = [&](const Suspect& suspect) {
    return meter
        .against_reference(meter.times.parts[suspect.part], meter.reference.times.parts[suspect.part], tests,
                           Bar::likely)
        .is_proven();
  };
  if (std::ranges::none_of(suspects, stands_out)) return {};
  // Each is still part of the reference, which therefore grew with it.
  for (Suspect& suspect : suspects) {
    const double share =
        mean(meter.reference.times.parts[suspect.part][kNew]) / mean(meter.reference.times.whole[kNew]);
    suspect.time.change = suspect.time.change.times(1 / (1 - std::min(share, kBulkOfGrowth)));
  }
  Culprit culprit = blame_best(meter, suspects, meter.times, unblamed);
  culprit.is_tentative = true;
  return culprit;
}

// On a steady machine whose functions vary each in its own way, seconds are better evidence than shares. A
// culprit must then hold most of the growth, and clearly more than a slowdown of everything would give it.
std::optional<Culprit> culprit_by_seconds(const ChangeMeter& meter, PathMask& unblamed) {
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
  return blame_best(meter, suspects, meter.times, unblamed);
}

std::optional<Culprit> dominant_culprit(const ChangeMeter& meter, PathMask& unblamed) {
  const std::optional<size_t> self = dominant_part(meter);
  if (!self) return {};
  const TimeChange time =
      meter.by_either_evidence(meter.times.parts[*self], meter.reference.times.parts[*self], 1);
  if (time.trend != Trend::slower) return {};
  const std::vector<double> growth = path_growth(meter, meter.tally.everything());
  const PathId path = most_grown_path(meter.tally.tree(), meter.tally.parts()[*self].function, growth);
  return blame(meter, {*self, time, 0, path}, meter.times, growth, unblamed);
}

// Where nothing stands out, the growth is still known to be under the smallest function that holds most of
// it. It explains nothing, so other changes may be listed beside it.
std::optional<Culprit> enclosing_culprit(const ChangeMeter& meter) {
  const Interval total = meter.estimator.total();
  if (!meter.estimator.design().together || total.low <= 0) return {};
  std::vector<Suspect> suspects;
  for (size_t part = 1; part < meter.times.parts.size(); part += 2) {
    const Suspect suspect{part, meter.in_seconds(meter.times.parts[part], 1)};
    const TreeFunction& function = function_of(meter, suspect);
    // A function that seems new, and is larger than the growth, had another name before.
    if (has_telling_name(function) && function.name != "main" &&
        suspect.time.change.low >= total.estimate / 2 &&
        (function.on_both_sides() || suspect.time.change.estimate <= total.high)) {
      suspects.push_back({part, suspect.time, 1 / suspect.time.seconds[kNew]});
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
    if (mean(meter.times.parts[self][kNew]) >= total * kBulkOfGrowth) return self;
  }
  return {};
}

std::vector<Culprit> find_culprits(const ChangeMeter& meter, PathMask& unexplained) {
  std::vector<Culprit> culprits;
  PathMask unblamed = meter.tally.everything();
  while (meter.reference.moved && culprits.size() < kMostCulprits) {
    const PartTimes times = meter.tally.part_times(unblamed);
    const PartTimes in_reference = meter.tally.part_times(both(unblamed, meter.reference.paths));
    if (suspects_among(meter, times, in_reference, times.parts.size()).empty()) break;
    // That something slowed down is now settled. The best name for it need not be the first to prove it.
    culprits.push_back(blame_best(meter, suspects_among(meter, times, in_reference, 1), times, unblamed));
  }
  std::ranges::stable_sort(culprits, std::greater(), [](const Culprit& c) { return c.time.change.estimate; });
  if (culprits.empty()) {
    std::optional<Culprit> culprit = dominant_culprit(meter, unblamed);
    if (!culprit) culprit = culprit_by_seconds(meter, unblamed);
    if (!culprit) culprit = likely_culprit(meter, unblamed);
    if (!culprit) culprit = enclosing_culprit(meter);
    if (culprit) culprits.push_back(std::move(*culprit));
  }
  unexplained = both(std::move(unexplained), unblamed);
  return culprits;
}

}  // namespace prof::gate
