#include "collector/gate/largest_changes.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "collector/gate/culprit.h"

namespace prof::gate {
namespace {

constexpr size_t kMostListed = 5;
// Of the total. Less is not worth a line unless it is proven.
constexpr double kLeastUnprovenChange = 0.005;
// A caller of more of the program than this says nothing of where a change is.
constexpr double kLargestListedCaller = 0.5;

struct Candidate {
  size_t part = 0;
  double amount = 0;  // gained
  double size = 0;    // on the larger side
};

double gained(const Amounts& part) { return mean(part[kNew]) - mean(part[kBase]); }

std::vector<Candidate> candidates_in(const ChangeMeter& meter, const PartAmounts& amounts) {
  const double whole = std::ranges::max(means(meter.amounts.whole));
  std::vector<Candidate> candidates;
  for (size_t self = 0; self < amounts.parts.size(); self += 2) {
    const auto candidate = [&](size_t part) {
      return Candidate{part, gained(amounts.parts[part]), std::ranges::max(means(amounts.parts[part]))};
    };
    const Candidate own = candidate(self);
    const Candidate with_callees = candidate(self + 1);
    const bool is_matched = meter.tally.tree().functions[meter.tally.parts()[self].function].on_both_sides();
    const bool is_mostly_own = own.size >= with_callees.size * kBulkOfGrowth;
    if (is_matched && (is_mostly_own || with_callees.size <= whole * kLargestListedCaller))
      candidates.push_back(with_callees);
    // Time that only moved between a function and its callees is no change.
    if (!(is_matched && is_mostly_own) && with_callees.amount / own.amount > 0.5) candidates.push_back(own);
  }
  std::erase_if(candidates, [](const Candidate& candidate) { return candidate.amount == 0; });
  return candidates;
}

// The smallest that holds the bulk of `largest`, preferably one with a name.
Candidate best_name_for(const ChangeMeter& meter, const Candidate& largest, std::vector<Candidate> candidates,
                        const std::vector<double>& growth) {
  const MatchedRuns& tree = meter.tally.tree();
  const PathMask inside = meter.tally.paths_of(meter.tally.parts()[largest.part]);
  const auto function_of = [&](const Candidate& each) { return meter.tally.parts()[each.part].function; };
  std::erase_if(candidates, [&](const Candidate& each) {
    return each.part != largest.part && (each.amount / largest.amount < kBulkOfGrowth ||
                                         !inside[most_grown_path(tree, function_of(each), growth)]);
  });
  return std::ranges::max(candidates, {}, [&](const Candidate& each) {
    const TreeFunction& function = tree.functions[function_of(each)];
    return std::tuple(has_telling_name(function), !is_system_code(function), -each.size,
                      most_grown_path(tree, function_of(each), growth));
  });
}

}  // namespace

std::vector<Culprit> find_largest_changes(const ChangeMeter& meter, PathMask unexplained) {
  const size_t tests = meter.tally.parts().size();
  const auto change_of = [&](size_t part) {
    return meter.by_either_evidence(meter.amounts.parts[part], meter.reference.amounts.parts[part], tests);
  };
  std::vector<bool> proven(tests);
  for (size_t part = 0; part < tests; ++part) proven[part] = change_of(part).is_proven();

  std::vector<Culprit> changes;
  while (changes.size() < kMostListed) {
    const PartAmounts amounts = meter.tally.part_amounts(unexplained);
    std::vector<Candidate> candidates = candidates_in(meter, amounts);
    // What is proven of a part may have been listed already, so most of its change must be left.
    const auto is_proven = [&](const Candidate& each) {
      return proven[each.part] && each.amount / gained(meter.amounts.parts[each.part]) >= kBulkOfGrowth;
    };
    if (std::ranges::any_of(candidates, is_proven)) std::erase_if(candidates, std::not_fn(is_proven));
    if (candidates.empty()) break;
    const Candidate largest =
        std::ranges::max(candidates, {}, [](auto& each) { return std::abs(each.amount); });
    if (!is_proven(largest) && std::abs(largest.amount) * meter.share_per_unit() < kLeastUnprovenChange)
      break;

    std::vector<double> growth = path_growth(meter, unexplained);
    for (double& amount : growth) amount *= largest.amount > 0 ? 1 : -1;
    const size_t part = best_name_for(meter, largest, std::move(candidates), growth).part;
    const AmountChange time =
        is_proven(largest) ? change_of(part) : meter.as_measured(amounts.parts[part], tests);
    const PathId path = most_grown_path(meter.tally.tree(), meter.tally.parts()[part].function, growth);
    changes.push_back(culprit_at(meter, path, time, growth));
    meter.tally.clear_paths_of(part, unexplained);
  }
  return changes;
}

}  // namespace prof::gate
