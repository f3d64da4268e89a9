// Intervals for the difference between two groups of runs. The run, not the sample, is the unit.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <limits>
#include <vector>

#include "collector/profile/profile.h"

namespace prof::gate {

inline constexpr size_t kBase = 0;
inline constexpr size_t kNew = 1;
inline constexpr std::array<size_t, 2> kSides = {kBase, kNew};

template <class T>
using BySide = std::array<T, 2>;

// One value for each run of each side.
using Series = BySide<std::vector<double>>;

// Sums of samples.
struct Amounts : Series {
  BySide<double> sampling_variance = {0, 0};  // of each side's mean, where the samples state theirs
};

struct Interval {
  double estimate = 0;
  double low = 0;
  double high = 0;

  bool excludes_zero() const { return low > 0 || high < 0; }
  double reach() const { return std::max(estimate - low, high - estimate); }
  Interval times(double factor) const { return {estimate * factor, low * factor, high * factor}; }
};

inline constexpr double kUnbounded = std::numeric_limits<double>::infinity();
inline constexpr Interval kUnknownChange = {0, -kUnbounded, kUnbounded};

// How the runs came about, which decides what may be concluded from them.
struct Design {
  bool paired = false;      // run i of each side ran at once or back to back, in random order
  bool sequential = false;  // whether to go on depends on this result
  double error_rate = 0;    // of an interval, both ends together; at 0, nothing is ever proven
  size_t comparisons = 1;   // that share the error rate, such as one for each benchmark
  bool together = false;    // the runs of a pair shared a CPU
  // How many times longer that made them. A change is a fraction of the time that the base takes alone.
  Interval sharing_cost = {1, 1, 1};
  Unit unit = Unit::nanoseconds;

  // Only a time depends on the machine's speed, which unchanged code can then measure.
  bool is_timed() const { return unit == Unit::nanoseconds; }

  // Corrects a change, as a fraction of the base, for the sharing cost.
  Interval as_if_alone(const Interval& change) const;
  bool can_prove() const { return error_rate > 0; }

  static constexpr Design of_files() { return {false, false, 0.05}; }
  // A comparison may end at any interim look or at the last one. Each of the two errs upward at most
  // 0.5% of the time, so together they stay within one false alarm in a hundred.
  static constexpr Design interim_look() { return {true, true, 0.01}; }
  static constexpr Design last_look() { return {true, false, 0.01}; }
};

// New less base.
struct Difference {
  double value = 0;
  double standard_error = 0;
  double degrees_of_freedom = 0;

  double score() const;  // in standard errors, without sign
};

// What is known of a difference's variance before the runs are seen. It counts as `weight` degrees of
// freedom and never lowers the variance that the runs show.
struct VariancePrior {
  double variance = 0;
  double weight = 0;
};

double mean(const std::vector<double>& values);

// Student's paired estimate, or Welch's.
Difference mean_difference(const Series& series, bool paired, VariancePrior prior);

// Sets aside the pairs at each extreme, such as those that straddle the start of a competing job.
// Unpaired runs, and pairs too few to spare any, get mean_difference.
Difference trimmed_difference(const Series& series, bool paired, VariancePrior prior);

// For amounts whose sampling variance is known. Only what the runs vary by beyond that is uncertain, so runs
// that agree prove much.
Difference sampled_difference(const Amounts& amounts);

// The half-width, in standard errors, of intervals that hold together for `tests` quantities. Under a
// sequential design they also hold at every look at once. Infinite when the runs are too few.
double critical_value(const Design& design, double degrees_of_freedom, size_t tests);

Interval interval_of(const Difference& difference, const Design& design, size_t tests = 1);

// The new side's values over the base's, less 1. Noise multiplies, so this works on logarithms, to which
// `prior` refers. All values must be positive.
Interval ratio_change(Series series, const Design& design, VariancePrior prior = {});

}  // namespace prof::gate
