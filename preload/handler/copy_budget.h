#pragma once

#include <cstdint>

namespace prof {

// Holds the copying of stacks to a share of the time that a thread spends in one cost class. Each class has
// its own budget, so that a costly sample takes neither the samples nor the weight of cheaper code.
class CopyBudget {
 public:
  // Whether a sample is due, after this much more CPU time.
  bool admits(int64_t elapsed_ns) {
    overspent_ns_ -= elapsed_ns / kElapsedPerSpent;
    if (overspent_ns_ < 0) overspent_ns_ = 0;
    return overspent_ns_ <= kSlackNs;
  }

  // Charges a running mean, so that the pause after a sample says little about that sample.
  void spend(int64_t cost_ns) {
    mean_cost_ns_ += (cost_ns - mean_cost_ns_) / kSamplesInMean;
    overspent_ns_ += mean_cost_ns_;
  }

 private:
  // A little under 5%, which leaves room for the part of the handler that is not timed.
  static constexpr int64_t kElapsedPerSpent = 22;
  // The page faults of a first sample, or an interrupt in one, should cost no samples.
  static constexpr int64_t kSlackNs = 250'000;
  static constexpr int64_t kSamplesInMean = 4;

  int64_t overspent_ns_ = 0;
  int64_t mean_cost_ns_ = 0;
};

}  // namespace prof
