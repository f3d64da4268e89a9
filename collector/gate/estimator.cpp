#include "collector/gate/estimator.h"

#include <algorithm>
#include <cmath>

#include "collector/gate/tally.h"

namespace prof::gate {
namespace {

// Counting noise only guards interleaved runs against a variance of zero from a few coarse samples. It
// must weigh little: a periodic sampler is far more exact than random counts on a program with phases.
constexpr double kPairedPriorWeight = 0.25;
// With two or three files a side, the variance they show is too uncertain to test many functions by.
constexpr double kUnpairedPriorWeight = 4;
constexpr double kUnpairedTotalPriorWeight = 1;

// With fewer samples in a run, trimming would cut off the very runs that have any.
constexpr double kFewestSamplesToTrim = 5;

constexpr Difference kNoEvidence = {0, kUnbounded, 0};

}  // namespace

Estimator::Estimator(const MatchedRuns& tree, Design design) : design_(design) {
  for (const size_t side : kSides) {
    for (const Run& run : tree.runs[side]) {
      totals_[side].push_back(run.total_seconds);
      totals_are_sampled_ = totals_are_sampled_ || run.total_is_sampled;
      sample_seconds_[side] += run.sample_seconds / static_cast<double>(tree.runs[side].size());
    }
  }
}

double Estimator::sampling_variance(size_t side, double seconds) const {
  return sample_seconds_[side] * std::max(seconds, 0.0) / static_cast<double>(totals_[side].size());
}

VariancePrior Estimator::prior(double sampling, double assumed) const {
  if (design_.paired) return {sampling, kPairedPriorWeight};
  return {sampling + assumed, kUnpairedPriorWeight};
}

// Runs together have no wild pairs to speak of, and trimming wastes samples.
bool Estimator::is_worth_trimming(const Series& part) const {
  return !design_.together &&
         std::ranges::max(means(part)) >= kFewestSamplesToTrim * std::ranges::max(sample_seconds_);
}

double Estimator::unsteadiness(const Series& part) const {
  // Each side is scaled by its own mean, so that a real change does not count as noise.
  Series scaled = part;
  for (std::vector<double>& runs : scaled) {
    const double seconds = mean(runs);
    if (seconds <= 0) return kUnbounded;
    for (double& run : runs) run /= seconds;
  }
  return mean_difference(scaled, design_.paired, {}).standard_error;
}

Interval Estimator::total() const {
  const BySide<double> level = means(totals_);
  if (level[kBase] <= 0) return interval_of(kNoEvidence, design_);
  const auto has_empty_run = [](const std::vector<double>& runs) { return std::ranges::min(runs) <= 0; };
  if (has_empty_run(totals_[kBase]) || has_empty_run(totals_[kNew])) {
    return design_.as_if_alone(interval_of(absolute(totals_), design_).times(1 / level[kBase]));
  }

  double sampling = 0;
  double assumed = 0;
  for (const size_t side : kSides) {
    if (totals_are_sampled_) sampling += sampling_variance(side, level[side]) / std::pow(level[side], 2);
    assumed += std::pow(kAssumedMachineNoise, 2) / static_cast<double>(totals_[side].size());
  }
  VariancePrior known = prior(sampling, assumed);
  known.weight = std::min(known.weight, kUnpairedTotalPriorWeight);
  return design_.as_if_alone(ratio_change(totals_, design_, known));
}

Difference Estimator::absolute(const Series& part) const {
  double sampling = 0;
  double assumed = 0;
  for (const size_t side : kSides) {
    const double seconds = mean(part[side]);
    sampling += sampling_variance(side, seconds);
    assumed += std::pow(kAssumedMachineNoise * seconds, 2) / static_cast<double>(part[side].size());
  }
  return (is_worth_trimming(part) ? trimmed_difference : mean_difference)(part, design_.paired,
                                                                          prior(sampling, assumed));
}

Difference Estimator::relative(const Series& part, const Series& reference, BySide<double> overlap) const {
  const BySide<double> reference_seconds = means(reference);
  if (reference_seconds[kBase] <= 0 || reference_seconds[kNew] <= 0) return kNoEvidence;

  // A ratio of sums, linearised into a value for each run. The runs' own ratios would be biased when
  // samples are few, and undefined when the reference has none.
  Series values = part;
  double sampling = 0;
  double assumed = 0;
  for (const size_t side : kSides) {
    const double seconds = mean(part[side]);
    const double whole = reference_seconds[side];
    const double ratio = seconds / whole;
    const double to_base_speed = reference_seconds[kBase] / whole;
    for (size_t run = 0; run < values[side].size(); ++run) {
      values[side][run] = (seconds + part[side][run] - ratio * reference[side][run]) * to_base_speed;
    }
    const double counted = seconds - 2 * ratio * overlap[side] + ratio * ratio * whole;
    sampling += sampling_variance(side, counted) * to_base_speed * to_base_speed;
    const double free_to_move = (seconds - ratio * overlap[side]) * to_base_speed;
    assumed += std::pow(kAssumedFunctionNoise * free_to_move, 2) / static_cast<double>(part[side].size());
  }
  Difference difference = (is_worth_trimming(part) ? trimmed_difference : mean_difference)(
      values, design_.paired, prior(sampling, assumed));
  // Rounding must not pass for a change where the part is the reference and the variance is zero.
  constexpr double kRoundingError = 1e-9;
  difference.standard_error = std::max(difference.standard_error, kRoundingError * reference_seconds[kBase]);
  return difference;
}

}  // namespace prof::gate
