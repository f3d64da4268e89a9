// The two kinds of evidence: a change in seconds, and a change against other code in the same runs.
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
  const Series& totals() const { return totals_; }

  // The change of the runs' totals, as a fraction of the base.
  Interval total() const;

  // The change of `part` in seconds. It carries all of the machine's noise.
  Difference absolute(const Series& part) const;

  // The change of `part` in seconds, had `reference` taken its base time in every run. Noise that slows
  // both alike cancels. `overlap` is the mean time that belongs to both.
  Difference relative(const Series& part, const Series& reference, BySide<double> overlap) const;

  // How much `part` varies from run to run, as a fraction of its time.
  double unsteadiness(const Series& part) const;

 private:
  bool is_worth_trimming(const Series& part) const;
  double sampling_variance(size_t side, double seconds) const;
  VariancePrior prior(double sampling, double assumed) const;

  Design design_;
  Series totals_;
  bool totals_are_sampled_ = false;
  BySide<double> sample_seconds_ = {0, 0};
};

}  // namespace prof::gate
