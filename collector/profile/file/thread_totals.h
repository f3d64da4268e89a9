#pragma once

#include <span>
#include <vector>

#include "collector/base/interner.h"
#include "collector/profile/profile.h"

namespace prof::inline profile {

// Sums samples into the totals of a StreamedProfile.
class ThreadTotals {
 public:
  void add(std::span<const Sample> samples) {
    for (const Sample& sample : samples) {
      // Those without a stack stay apart, so that the totals show whether one must be supplied.
      const uint64_t key = uint64_t{sample.thread} << 32U | uint64_t{sample.metric} << 16U |
                           static_cast<uint64_t>(sample.state) << 1U | (sample.stack == kNone ? 1U : 0U);
      const uint32_t id = ids_.id({key, sample.state == SampleState::waiting ? sample.stack : kNone});
      if (id == totals_.size()) {
        totals_.push_back(
            {sample.time_ns, 0, sample.thread, sample.stack, kNone, sample.state, sample.metric});
        counts_.push_back(0);
      }
      totals_[id].time_ns = std::max(totals_[id].time_ns, sample.time_ns);
      totals_[id].value += sample.value;
      ++counts_[id];
    }
  }

  const std::vector<Sample>& totals() const { return totals_; }
  const std::vector<uint64_t>& counts() const { return counts_; }  // of the samples in each

 private:
  Interner<std::pair<uint64_t, StackId>> ids_;
  std::vector<Sample> totals_;
  std::vector<uint64_t> counts_;
};

}  // namespace prof::inline profile
