#include "collector/gate/change_meter.h"

#include <algorithm>

namespace prof::gate {
namespace {

// Shares move against each other, so code can seem to gain only because other code lost. The measured seconds
// must show at least this much of a change.
constexpr double kShownAsMeasured = 0.25;

AmountChange amount_change_of(const Amounts& part, const Difference& amount, const Interval& change) {
  AmountChange result{means(part), change};
  if (change.excludes_zero() && result.gained() / amount.value >= kShownAsMeasured)
    result.trend = change.estimate > 0 ? Trend::grew : Trend::shrank;
  return result;
}

}  // namespace

ChangeMeter::ChangeMeter(const MatchedRuns& tree, Design design)
    : tally(tree),
      estimator(tree, design),
      reference(find_reference(tally, estimator)),
      amounts(tally.part_amounts(tally.everything())) {}

double ChangeMeter::share_per_unit() const {
  // Code that only the new side runs, such as under a new label, is measured against its own total.
  const BySide<double> amount = means(estimator.totals());
  const double whole = amount[kBase] > 0 ? amount[kBase] : amount[kNew];
  return whole > 0 ? 1 / whole : 1;
}

AmountChange ChangeMeter::against_reference(const Amounts& part, const Amounts& in_reference, size_t tests,
                                            Bar bar) const {
  return as_share(part, estimator.relative(part, reference.amounts.whole, means(in_reference)), tests, bar);
}

AmountChange ChangeMeter::as_measured(const Amounts& part, size_t tests) const {
  return as_share(part, estimator.absolute(part), tests, Bar::proven);
}

AmountChange ChangeMeter::as_share(const Amounts& part, const Difference& amount, size_t tests,
                                   Bar bar) const {
  Design design = estimator.design();
  if (bar == Bar::likely) {
    design.sequential = false;
    design.error_rate = 0.1;
  }
  return amount_change_of(part, amount,
                          design.as_if_alone(interval_of(amount, design, tests).times(share_per_unit())));
}

AmountChange ChangeMeter::by_either_evidence(const Amounts& part, const Amounts& in_reference,
                                             size_t tests) const {
  if (!estimator.design().is_timed()) return as_measured(part, tests);
  const AmountChange relative = against_reference(part, in_reference, 2 * tests);
  const AmountChange absolute = as_measured(part, 2 * tests);
  const bool has_reference = std::ranges::min(means(reference.amounts.whole)) > 0;
  if (!has_reference || !relative.is_proven()) return absolute;
  if (!absolute.is_proven()) return relative;
  // Runs together met the same machine, so their seconds need no correction.
  return estimator.design().together ? absolute : relative;
}

}  // namespace prof::gate
