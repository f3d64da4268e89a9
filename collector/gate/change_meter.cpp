#include "collector/gate/change_meter.h"

#include <algorithm>

namespace prof::gate {
namespace {

TimeChange time_change_of(const Series& part, const Interval& change) {
  const Trend direction = change.estimate > 0 ? Trend::slower : Trend::faster;
  return {means(part), change, change.excludes_zero() ? direction : Trend::within_noise};
}

}  // namespace

ChangeMeter::ChangeMeter(const MatchedRuns& tree, Design design)
    : tally(tree),
      estimator(tree, design),
      reference(find_reference(tally, estimator)),
      times(tally.part_times(tally.everything())) {}

double ChangeMeter::share_per_second() const {
  // Code that only the new side runs, such as under a new label, is measured against its own total.
  const BySide<double> seconds = means(estimator.totals());
  const double whole = seconds[kBase] > 0 ? seconds[kBase] : seconds[kNew];
  return whole > 0 ? 1 / whole : 1;
}

TimeChange ChangeMeter::against_reference(const Series& part, const Series& in_reference,
                                          size_t tests) const {
  const Difference change = estimator.relative(part, reference.times.whole, means(in_reference));
  return time_change_of(part, interval_of(change, estimator.design(), tests).times(share_per_second()));
}

TimeChange ChangeMeter::in_seconds(const Series& part, size_t tests) const {
  return time_change_of(
      part, interval_of(estimator.absolute(part), estimator.design(), tests).times(share_per_second()));
}

TimeChange ChangeMeter::by_either_evidence(const Series& part, const Series& in_reference,
                                           size_t tests) const {
  const TimeChange relative = against_reference(part, in_reference, 2 * tests);
  const TimeChange absolute = in_seconds(part, 2 * tests);
  const bool has_reference = std::ranges::min(means(reference.times.whole)) > 0;
  if (!has_reference) return absolute;
  if (absolute.trend == Trend::within_noise) return relative;
  // What took longer beyond doubt is slower, even if it lost less than the rest did.
  return relative.trend == absolute.trend ? relative : absolute;
}

}  // namespace prof::gate
