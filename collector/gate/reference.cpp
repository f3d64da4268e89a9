#include "collector/gate/reference.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace prof::gate {
namespace {

// Each round is a pass over all runs. What is left after this many is small, and the total still sees it.
constexpr int kMostPartsSetAside = 16;
// Less of the program than this is too little to measure the machine's speed by.
constexpr double kSmallestReferenceShare = 0.05;
// With enough runs, code alignment alone moves every function measurably; such moves are left in.
constexpr double kSmallestMoveShare = 0.002;
// In squared standard errors: the larger side is the reference unless seconds make the smaller one e
// times as likely to be the one that stood still.
constexpr double kPreferenceForLargerSide = 2;
// 5% at the upper end, as is usual for showing that two things are equivalent.
constexpr double kClearingErrorRate = 0.1;
// Above this share, a function with its callees is as good as the whole program.
constexpr double kLargestBlameableCaller = 0.85;

// Code that waits for memory can take three times as long beside a busy neighbour, and would drown the
// other functions' evidence. It is set aside when that leaves the reference at most this unsteady, and
// at least this large. Chance alone seldom does so once there are this many runs.
constexpr double kSteadierEnough = 0.85;
constexpr double kSmallestSteadyShare = 0.4;
constexpr size_t kFewestRunsToJudgeSteadiness = 10;

double both_sides(const Amounts& series) { return mean(series[kBase]) + mean(series[kNew]); }

// To pass, every part must be cleared, so these bounds need no correction for their number.
double upper_bound_to_clear(const Difference& change, const Estimator& estimator) {
  Design design = estimator.design();
  design.error_rate = kClearingErrorRate;
  return interval_of(change, design).high;
}

std::optional<size_t> clearest_move(const PartAmounts& amounts, double program_seconds,
                                    const Estimator& estimator) {
  const double whole = both_sides(amounts.whole);
  std::optional<size_t> clearest;
  Difference clearest_change;
  for (size_t i = 0; i < amounts.parts.size(); ++i) {
    const Amounts& part = amounts.parts[i];
    if (whole - both_sides(part) < program_seconds * kSmallestReferenceShare) continue;
    const Difference change = estimator.relative(part, amounts.whole, means(part));
    if (std::abs(change.value) < mean(amounts.whole[kBase]) * kSmallestMoveShare) continue;
    if (change.score() > clearest_change.score()) {
      clearest = i;
      clearest_change = change;
    }
  }
  if (!interval_of(clearest_change, estimator.design(), amounts.parts.size()).excludes_zero()) return {};
  return clearest;
}

std::optional<size_t> most_erratic(const PartAmounts& amounts, double program_seconds,
                                   const Estimator& estimator) {
  if (std::min(amounts.whole[kBase].size(), amounts.whole[kNew].size()) < kFewestRunsToJudgeSteadiness)
    return {};
  std::optional<size_t> worst;
  double steadiest = estimator.unsteadiness(amounts.whole) * kSteadierEnough;
  for (size_t i = 0; i < amounts.parts.size(); ++i) {
    const Amounts rest = minus(amounts.whole, amounts.parts[i]);
    if (both_sides(rest) < program_seconds * kSmallestSteadyShare) continue;
    if (const double unsteadiness = estimator.unsteadiness(rest); unsteadiness < steadiest) {
      steadiest = unsteadiness;
      worst = i;
    }
  }
  return worst;
}

void count_as_moved(const Amounts& part, Reference& reference) {
  if (!reference.moved) {
    reference.moved = part;
    return;
  }
  for (const size_t side : kSides) {
    for (size_t run = 0; run < part[side].size(); ++run) (*reference.moved)[side][run] += part[side][run];
  }
}

// An erratic part has either moved against the final reference, or may hide a slowdown.
void judge_erratic(const Amounts& part, size_t tests, const Estimator& estimator, Reference& reference) {
  const Difference change = estimator.relative(part, reference.amounts.whole, {0, 0});
  if (interval_of(change, estimator.design(), tests).excludes_zero()) {
    count_as_moved(part, reference);
    return;
  }
  const double most = upper_bound_to_clear(change, estimator);
  reference.hidden_seconds = std::max(reference.hidden_seconds, most);
  reference.blameable_seconds = std::max(reference.blameable_seconds, most);
}

// Shares cannot tell a part that got slower from a rest that got faster; seconds can.
bool part_stood_still(const Amounts& part, const Amounts& rest, double program_seconds,
                      const Estimator& estimator) {
  const BySide<double> part_seconds = means(part);
  const BySide<double> rest_seconds = means(rest);
  const double smallest = program_seconds / 2 * kSmallestReferenceShare;
  if (std::ranges::min(part_seconds) < smallest) return false;
  if (std::ranges::min(rest_seconds) <= 0) return true;
  const double preference =
      both_sides(part) > both_sides(rest) ? kPreferenceForLargerSide : -kPreferenceForLargerSide;
  return std::pow(estimator.absolute(part).score(), 2) - preference <
         std::pow(estimator.absolute(rest).score(), 2);
}

void bound_unnoticed_slowdowns(const Tally& tally, const PartAmounts& amounts, const Estimator& estimator,
                               Reference& reference) {
  if (std::ranges::min(means(amounts.whole)) <= 0) {
    reference.hidden_seconds = reference.blameable_seconds = kUnbounded;
    return;
  }
  for (size_t i = 0; i < amounts.parts.size(); ++i) {
    const Amounts& part = amounts.parts[i];
    const double share = both_sides(part) / both_sides(amounts.whole);
    if (share == 0 || (share > kLargestBlameableCaller && tally.parts()[i].with_callees)) continue;
    const double most =
        upper_bound_to_clear(estimator.relative(part, minus(amounts.whole, part), {0, 0}), estimator);
    reference.blameable_seconds = std::max(reference.blameable_seconds, most);
    if (share <= 0.5) reference.hidden_seconds = std::max(reference.hidden_seconds, most);
  }
}

// A function of one side only is tested through its owner.
PartAmounts matched_amounts(const Tally& tally, PartAmounts amounts) {
  for (size_t i = 0; i < amounts.parts.size(); ++i) {
    const Part part = tally.parts()[i];
    if (!part.with_callees || tally.tree().functions[part.function].on_both_sides()) continue;
    for (std::vector<double>& runs : amounts.parts[i]) std::ranges::fill(runs, 0.0);
  }
  return amounts;
}

}  // namespace

double Reference::new_to_base_speed() const {
  const BySide<double> amount = means(amounts.whole);
  return amount[kBase] > 0 && amount[kNew] > 0 ? amount[kBase] / amount[kNew] : 1;
}

Reference find_reference(const Tally& tally, const Estimator& estimator) {
  Reference reference;
  reference.paths = tally.everything();
  reference.amounts = tally.part_amounts(reference.paths);
  if (!estimator.design().is_timed()) {
    reference.hidden_seconds = reference.blameable_seconds = kUnbounded;
    return reference;
  }
  const double program_seconds = both_sides(reference.amounts.whole);
  PartAmounts tested = matched_amounts(tally, reference.amounts);

  std::vector<Amounts> erratic;

  for (int round = 0; round < kMostPartsSetAside; ++round) {
    const std::optional<size_t> moved = clearest_move(tested, program_seconds, estimator);
    const std::optional<size_t> chosen = moved ? moved : most_erratic(tested, program_seconds, estimator);
    if (!chosen) break;
    const Amounts& part = tested.parts[*chosen];
    const Amounts rest = minus(tested.whole, part);
    const bool keep_part = moved && part_stood_still(part, rest, program_seconds, estimator);
    if (moved) {
      count_as_moved(keep_part ? rest : part, reference);
    } else {
      erratic.push_back(part);
    }
    const PathMask in_part = tally.paths_of(tally.parts()[*chosen]);
    for (PathId path = 0; path < in_part.size(); ++path) {
      if (in_part[path] != keep_part) reference.paths[path] = false;
    }
    reference.amounts = tally.part_amounts(reference.paths);
    tested = matched_amounts(tally, reference.amounts);
  }
  bound_unnoticed_slowdowns(tally, tested, estimator, reference);
  for (const Amounts& part : erratic) judge_erratic(part, tested.parts.size(), estimator, reference);
  return reference;
}

}  // namespace prof::gate
