#include "collector/gate/statistics.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace prof::gate {
namespace {

// The usual choice: it loses little under normal noise and much less than the mean under heavy tails.
constexpr double kTrimmedFraction = 0.2;
constexpr size_t kFewestPairsToTrim = 10;
// A variance that is wholly assumed is treated as fairly well known, and the reader is told.
constexpr double kAssumedDegreesOfFreedom = 30;
// Tunes the sequential bound for effects of about two standard deviations, so that a large regression
// is decided in five or six pairs at little cost to long comparisons.
constexpr double kMixturePrecision = 0.25;

double sample_variance(const std::vector<double>& values) {
  if (values.size() < 2) return 0;
  const double centre = mean(values);
  double sum = 0;
  for (const double value : values) sum += (value - centre) * (value - centre);
  return sum / static_cast<double>(values.size() - 1);
}

std::vector<double> pair_differences(const Series& series) {
  std::vector<double> differences(series[kBase].size());
  for (size_t i = 0; i < differences.size(); ++i) differences[i] = series[kNew][i] - series[kBase][i];
  return differences;
}

Difference with_prior(double value, double variance, double freedom, VariancePrior prior) {
  const double blended = (prior.weight * prior.variance + freedom * variance) / (prior.weight + freedom);
  return {value, std::sqrt(std::max(variance, blended)), freedom + std::floor(prior.weight)};
}

Difference unpaired_difference(const Series& series, VariancePrior prior) {
  const double value = mean(series[kNew]) - mean(series[kBase]);
  const auto base_runs = static_cast<double>(series[kBase].size());
  const auto new_runs = static_cast<double>(series[kNew].size());
  const double pooled_freedom = base_runs + new_runs - 2;
  if (pooled_freedom == 0) return {value, std::sqrt(prior.variance), kAssumedDegreesOfFreedom};

  const double base_variance = sample_variance(series[kBase]);
  const double new_variance = sample_variance(series[kNew]);
  if (base_runs == 1 || new_runs == 1 || base_variance + new_variance == 0) {
    // A side of one run borrows the other's variance.
    const double variance = (base_variance + new_variance) * (1 / base_runs + 1 / new_runs);
    return with_prior(value, variance, pooled_freedom, prior);
  }
  const double of_base = base_variance / base_runs;
  const double of_new = new_variance / new_runs;
  const double freedom = std::pow(of_base + of_new, 2) /
                         (of_base * of_base / (base_runs - 1) + of_new * of_new / (new_runs - 1));
  return with_prior(value, of_base + of_new, freedom, prior);
}

// The t at which the likelihood ratio, mixed over normally distributed effect sizes, reaches
// 1 / error_rate. That ratio is a martingale, so by Ville's inequality it gets there at any look at all
// with at most that probability.
double sequential_critical_value(double freedom, double error_rate) {
  const double pairs = freedom + 1;
  const double shrinkage = kMixturePrecision / (pairs + kMixturePrecision);
  const double level = std::pow(1 / (error_rate * std::sqrt(shrinkage)), 2 / pairs);
  if (shrinkage * level >= 1) return kUnbounded;
  return std::sqrt(freedom * (level - 1) / (1 - shrinkage * level));
}

}  // namespace

Interval Design::as_if_alone(const Interval& change) const {
  // A gain grows on a logarithmic scale, where it cannot pass 100%.
  const auto scaled = [](double value, double factor) {
    return factor == 1 || value > 0 || value <= -1 ? value * factor : std::expm1(std::log1p(value) * factor);
  };
  return {scaled(change.estimate, sharing_cost.estimate),
          scaled(change.low, change.low > 0 ? sharing_cost.low : sharing_cost.high),
          scaled(change.high, change.high > 0 ? sharing_cost.high : sharing_cost.low)};
}

double Difference::score() const {
  if (value == 0) return 0;
  return standard_error > 0 ? std::abs(value) / standard_error : kUnbounded;
}

double mean(const std::vector<double>& values) {
  if (values.empty()) return 0;
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

Difference mean_difference(const Series& series, bool paired, VariancePrior prior) {
  if (!paired) return unpaired_difference(series, prior);
  const std::vector<double> differences = pair_differences(series);
  if (differences.size() < 2) return {mean(differences), kUnbounded, 0};
  const auto pairs = static_cast<double>(differences.size());
  return with_prior(mean(differences), sample_variance(differences) / pairs, pairs - 1, prior);
}

Difference trimmed_difference(const Series& series, bool paired, VariancePrior prior) {
  if (!paired || series[kBase].size() < kFewestPairsToTrim) return mean_difference(series, paired, prior);
  std::vector<double> differences = pair_differences(series);
  std::sort(differences.begin(), differences.end());
  const auto pairs = static_cast<double>(differences.size());
  const auto cut = static_cast<std::ptrdiff_t>(pairs * kTrimmedFraction);
  const std::vector<double> middle(differences.begin() + cut, differences.end() - cut);
  for (double& difference : differences) difference = std::clamp(difference, middle.front(), middle.back());
  // Yuen's variance of a trimmed mean, from the winsorised values.
  const auto kept = static_cast<double>(middle.size());
  const double variance = sample_variance(differences) * (pairs - 1) / (kept * (kept - 1));
  return with_prior(mean(middle), variance, kept - 1, prior);
}

Difference sampled_difference(const Amounts& amounts) {
  const double known = amounts.sampling_variance[kBase] + amounts.sampling_variance[kNew];
  Difference difference = unpaired_difference(amounts, {});
  // Rounding must not pass for a change, or for noise, where every amount is exact.
  const double rounding = mean(amounts[kBase]) * 1e-12;
  if (std::abs(difference.value) < rounding) difference.value = 0;
  const double seen = difference.standard_error < rounding ? 0 : std::pow(difference.standard_error, 2);
  // Satterthwaite's degrees of freedom, for the sum of a known variance and the estimated excess.
  double& freedom = difference.degrees_of_freedom;
  const double most = std::max(freedom, kAssumedDegreesOfFreedom);
  freedom = seen > known ? std::min(most, freedom * std::pow(seen / (seen - known), 2)) : most;
  difference.standard_error = std::sqrt(std::max(seen, known));
  return difference;
}

double critical_value(const Design& design, double degrees_of_freedom, size_t tests) {
  if (!(degrees_of_freedom >= 1) || !design.can_prove()) return kUnbounded;
  const double error_rate =
      design.error_rate / static_cast<double>(std::max<size_t>(tests, 1) * design.comparisons);
  if (design.sequential) return sequential_critical_value(degrees_of_freedom, error_rate);
  // By default Boost works in long double, many times slower.
  using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const boost::math::students_t_distribution<double, InDouble> student(degrees_of_freedom);
  return quantile(complement(student, error_rate / 2));
}

Interval interval_of(const Difference& difference, const Design& design, size_t tests) {
  const double critical = critical_value(design, difference.degrees_of_freedom, tests);
  const double margin = std::isinf(critical) ? kUnbounded : critical * difference.standard_error;
  return {difference.value, difference.value - margin, difference.value + margin};
}

Interval ratio_change(Series series, const Design& design, VariancePrior prior) {
  for (std::vector<double>& runs : series) {
    for (double& value : runs) value = std::log(value);
  }
  const Interval ratio = interval_of(trimmed_difference(series, design.paired, prior), design);
  return {std::expm1(ratio.estimate), std::expm1(ratio.low), std::expm1(ratio.high)};
}

}  // namespace prof::gate
