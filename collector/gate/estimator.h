// The two kinds of evidence: a change as measured, and for a time also a change against other code in the
// same runs.
#pragma once

#include "collector/gate/matched_runs.h"
#include "collector/gate/statistics.h"

namespace prof::gate {

// Runs from files were not interleaved, and may be one a side. Until enough of them show otherwise, a
// run's speed and a function's share of it are taken to have these standard deviations.
inline constexpr double kAssumedMachineNoise = 0.07;
inline constexpr double kAssumedFunctionNoise = 0.03;

class Estimator {
 public:
  Estimator(const MatchedRuns& tree, Design design);

  const Design& design() const { return design_; }
  const Amounts& totals() const { return totals_; }

  // The change of the runs' totals, as a fraction of the base. Growth from nothing is infinite, unless it is
  // a time.
  Interval total() const;

  // The change of `part` as measured. A time's carries all of the machine's noise.
  Difference absolute(const Amounts& part) const;

  // The change of `part` in seconds, had `reference` taken its base time in every run. Noise that slows
  // both alike cancels. `overlap` is the mean time that belongs to both. What is not a time has no such
  // noise, and gets its absolute change.
  Difference relative(const Amounts& part, const Series& reference, BySide<double> overlap) const;

  // How much `part` varies from run to run, as a fraction of its time.
  double unsteadiness(const Amounts& part) const;

 private:
  Interval untimed_total() const;
  bool is_worth_trimming(const Amounts& part) const;
  double sampling_variance(size_t side, double amount) const;
  VariancePrior prior(double sampling, double assumed) const;

  Design design_;
  Amounts totals_;
  bool totals_are_sampled_ = false;
  BySide<double> sample_amount_ = {0, 0};
  BySide<double> lost_ = {0, 0};
};

}  // namespace prof::gate
