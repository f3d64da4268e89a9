#include "collector/gate/change_meter.h"

#include <algorithm>

namespace prof::gate {
namespace {

// Shares move against each other, so code can seem to gain only because other code lost. The measured seconds
// must show at least this much of a change.
constexpr double kShownBySeconds = 0.25;

TimeChange time_change_of(const Series& part, const Difference& seconds, const Interval& change) {
  TimeChange time{means(part), change};
  if (change.excludes_zero() && time.seconds_gained() / seconds.value >= kShownBySeconds)
    time.trend = change.estimate > 0 ? Trend::slower : Trend::faster;
  return time;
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

TimeChange ChangeMeter::against_reference(const Series& part, const Series& in_reference, size_t tests,
                                          Bar bar) const {
  return as_share(part, estimator.relative(part, reference.times.whole, means(in_reference)), tests, bar);
}

TimeChange ChangeMeter::in_seconds(const Series& part, size_t tests) const {
  return as_share(part, estimator.absolute(part), tests, Bar::proven);
}

TimeChange ChangeMeter::as_share(const Series& part, const Difference& seconds, size_t tests, Bar bar) const {
  Design design = estimator.design();
  if (bar == Bar::likely) {
    design.sequential = false;
    design.error_rate = 0.1;
  }
  return time_change_of(part, seconds,
                        design.as_if_alone(interval_of(seconds, design, tests).times(share_per_second())));
}

TimeChange ChangeMeter::by_either_evidence(const Series& part, const Series& in_reference,
                                           size_t tests) const {
  const TimeChange relative = against_reference(part, in_reference, 2 * tests);
  const TimeChange absolute = in_seconds(part, 2 * tests);
  const bool has_reference = std::ranges::min(means(reference.times.whole)) > 0;
  if (!has_reference || !relative.is_proven()) return absolute;
  if (!absolute.is_proven()) return relative;
  // Runs together met the same machine, so their seconds need no correction.
  return estimator.design().together ? absolute : relative;
}

}  // namespace prof::gate
