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
      totals_[side].push_back(run.total);
      for (const PathAmount& own : run.self_amounts)
        totals_.sampling_variance[side] +=
            own.variance / std::pow(static_cast<double>(tree.runs[side].size()), 2);
      totals_are_sampled_ = totals_are_sampled_ || run.total_is_sampled;
      lost_[side] += run.lost / static_cast<double>(tree.runs[side].size());
      sample_amount_[side] += run.sample_amount / static_cast<double>(tree.runs[side].size());
    }
  }
}

double Estimator::sampling_variance(size_t side, double amount) const {
  return sample_amount_[side] * std::max(amount, 0.0) / static_cast<double>(totals_[side].size());
}

VariancePrior Estimator::prior(double sampling, double assumed) const {
  if (design_.paired) return {sampling, kPairedPriorWeight};
  return {sampling + assumed, kUnpairedPriorWeight};
}

// Runs together have no wild pairs to speak of, and trimming wastes samples.
bool Estimator::is_worth_trimming(const Amounts& part) const {
  return !design_.together &&
         std::ranges::max(means(part)) >= kFewestSamplesToTrim * std::ranges::max(sample_amount_);
}

double Estimator::unsteadiness(const Amounts& part) const {
  // Each side is scaled by its own mean, so that a real change does not count as noise.
  Amounts scaled = part;
  for (std::vector<double>& runs : scaled) {
    const double amount = mean(runs);
    if (amount <= 0) return kUnbounded;
    for (double& run : runs) run /= amount;
  }
  return mean_difference(scaled, design_.paired, {}).standard_error;
}

Interval Estimator::untimed_total() const {
  const double base = mean(totals_[kBase]);
  const auto fraction = [&](double growth) {
    if (base > 0) return std::max(growth / base, -1.0);
    return growth > 0 ? kUnbounded : 0;
  };
  const Interval growth = interval_of(absolute(totals_), design_);
  return {fraction(growth.estimate), fraction(growth.low), fraction(growth.high)};
}

Interval Estimator::total() const {
  if (!design_.is_timed()) return untimed_total();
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

Difference Estimator::absolute(const Amounts& part) const {
  if (!design_.is_timed()) {
    Amounts amounts = part;
    for (const size_t side : kSides) {
      double& variance = amounts.sampling_variance[side];
      // No sample is no proof of nothing: the error is then that of one sample in all the runs.
      if (mean(part[side]) == 0)
        variance = std::pow(sample_amount_[side] / static_cast<double>(part[side].size()), 2);
      // Any interval reaches two standard errors, and so covers all that was lost.
      variance += std::pow(lost_[side] / 2, 2);
    }
    return sampled_difference(amounts);
  }
  double sampling = 0;
  double assumed = 0;
  for (const size_t side : kSides) {
    const double amount = mean(part[side]);
    sampling += sampling_variance(side, amount);
    assumed += std::pow(kAssumedMachineNoise * amount, 2) / static_cast<double>(part[side].size());
  }
  return (is_worth_trimming(part) ? trimmed_difference : mean_difference)(part, design_.paired,
                                                                          prior(sampling, assumed));
}

Difference Estimator::relative(const Amounts& part, const Series& reference, BySide<double> overlap) const {
  if (!design_.is_timed()) return absolute(part);
  const BySide<double> reference_seconds = means(reference);
  if (reference_seconds[kBase] <= 0 || reference_seconds[kNew] <= 0) return kNoEvidence;

  // A ratio of sums, linearised into a value for each run. The runs' own ratios would be biased when
  // samples are few, and undefined when the reference has none.
  Amounts values = part;
  double sampling = 0;
  double assumed = 0;
  for (const size_t side : kSides) {
    const double amount = mean(part[side]);
    const double whole = reference_seconds[side];
    const double ratio = amount / whole;
    const double to_base_speed = reference_seconds[kBase] / whole;
    for (size_t run = 0; run < values[side].size(); ++run) {
      values[side][run] = (amount + part[side][run] - ratio * reference[side][run]) * to_base_speed;
    }
    const double counted = amount - 2 * ratio * overlap[side] + ratio * ratio * whole;
    sampling += sampling_variance(side, counted) * to_base_speed * to_base_speed;
    const double free_to_move = (amount - ratio * overlap[side]) * to_base_speed;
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
