#include "collector/gate/verdict.h"

#include <algorithm>

namespace prof::gate {
namespace {

// Only the total can see a slowdown of everything alike, and on a noisy machine it may never get as
// tight as the threshold. In thresholds: how tight it must be to stop early, and to pass at all.
constexpr double kUniformBoundToStop = 2;
constexpr double kUniformBoundToPass = 5;

bool some_code_regressed(const Evidence& evidence, const Interval& relative, double threshold) {
  // A speed-up elsewhere looks the same in shares, so the seconds must agree.
  const bool total_agrees = evidence.total.estimate > threshold / 2 && evidence.total.high > relative.low;
  return relative.low > threshold && total_agrees && !evidence.culprits.empty() &&
         evidence.culprits.front().grew_as_measured;
}

bool no_code_regressed(const Evidence& evidence, double threshold) {
  const Interval moved = evidence.relative.value_or(Interval{});
  return std::max(moved.high, moved.estimate + evidence.hidden) < threshold &&
         evidence.total.estimate < threshold && evidence.total.high < threshold * kUniformBoundToPass;
}

bool is_explained(const Evidence& evidence, const std::vector<Culprit>& causes) {
  return names_a_place(causes) ? !causes.front().is_tentative
                               : evidence.spread_out || evidence.outside_samples;
}

}  // namespace

Decision decide(const Evidence& evidence, double threshold, double resolution) {
  const Interval& total = evidence.total;
  const bool blame_is_clear = is_explained(evidence, evidence.culprits);
  if (total.low > threshold) return {Verdict::regression, Basis::total, total, blame_is_clear};
  if (total.high <= threshold) {
    const bool may_be_gain = total.estimate < -threshold / 2;
    return {Verdict::pass, Basis::total, total,
            !may_be_gain || (total.high < 0 && is_explained(evidence, evidence.gains))};
  }
  if (evidence.relative && some_code_regressed(evidence, *evidence.relative, threshold)) {
    return {Verdict::regression, Basis::relative, *evidence.relative, blame_is_clear};
  }
  if (no_code_regressed(evidence, threshold)) {
    return {Verdict::pass, Basis::relative, total, total.high < threshold * kUniformBoundToStop};
  }
  if (resolution > 0 && evidence.growth.low <= 0 && evidence.growth.high < resolution)
    return {Verdict::pass, Basis::resolution, total, true};
  return {Verdict::inconclusive, Basis::total, total, false};
}

const char* name_of(Verdict verdict) {
  if (verdict == Verdict::inconclusive) return "inconclusive";
  return verdict == Verdict::pass ? "pass" : "regression";
}

}  // namespace prof::gate
