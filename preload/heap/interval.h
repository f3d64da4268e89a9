// How the interval between heap samples grows, so that the program neither waits nor slows.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace prof::heap {

// Past this one sample would outweigh a small heap, so samples are lost and counted instead.
inline constexpr uint64_t kLongestGrownInterval = 8 << 20;

// For a ring or a table. Once a quarter is left, the interval grows fourfold with each halving of the rest.
constexpr uint64_t interval_for_room(uint32_t asked, uint64_t used, uint64_t limit) {
  constexpr uint64_t kUsualBlockBytes = 256;
  const int halvings = static_cast<int>(std::bit_width(limit / (used < limit ? limit - used : 1))) - 2;
  if (halvings <= 0) return asked;
  return std::max<uint64_t>(asked,
                            std::min(std::max<uint64_t>(asked, kUsualBlockBytes) << 2 * std::min(halvings, 8),
                                     kLongestGrownInterval));
}

// Holds a thread's heap samples to a twentieth of its time.
class TimeBudget {
 public:
  uint64_t interval(uint32_t asked) const { return uint64_t{asked} << overspent_ns_ / kNsPerDoubling; }

  void spend(int64_t from_ns, int64_t until_ns) {
    if (from_ns == 0 || until_ns < from_ns) return;  // the clock may not be read
    overspent_ns_ =
        std::max<int64_t>(overspent_ns_ - std::max<int64_t>(until_ns - updated_ns_, 0) / kElapsedPerSpent, 0);
    overspent_ns_ = std::min(overspent_ns_ + std::min(until_ns - from_ns, kMostCostNs), kMostOverspentNs);
    updated_ns_ = until_ns;
  }

 private:
  static constexpr int64_t kElapsedPerSpent = 20;
  static constexpr int64_t kNsPerDoubling = 2'000'000;
  static constexpr int64_t kMostOverspentNs = 5 * kNsPerDoubling - 1;
  // A longer sample has most likely lost its CPU.
  static constexpr int64_t kMostCostNs = 200'000;

  int64_t overspent_ns_ = 0;
  int64_t updated_ns_ = 0;
};

}  // namespace prof::heap
