// Chooses a thread's allocations by their bytes. Each byte is equally likely to be chosen, so a block's
// chance is that of profile/profile.h's sampling_chance(). It uses no floating point, whose flags are the
// program's.
#pragma once

#include <cstdint>

namespace prof::heap {

class ByteSampler {
 public:
  // The fast path. The countdown is 0 until choose() has drawn one.
  static uint64_t counted_bytes(uint64_t size) { return size + 1; }
  uint64_t countdown = 0;

  bool is_seeded() const { return random_ != 0; }
  void seed(uint64_t number) {
    random_ = number;
    random_ = next_random() | 1;
  }

  // Counts an allocation. Gives the interval at which it is sampled, or 0. That is what `present_interval`
  // gives, which may be anything from `interval` up, and is asked only where it matters.
  template <class PresentInterval>
  uint32_t choose(uint64_t size, uint32_t interval, PresentInterval present_interval) {
    const uint64_t span = counted_bytes(size < kLargestBytes ? size : kLargestBytes) << kFractionBits;
    if (interval < kLeastCountedInterval) {
      const uint32_t present = present_interval();
      return present == 1 || draw(present) < span ? present : 0;
    }
    const uint64_t distance = countdown != 0
                                  ? (countdown - 1) << kFractionBits | next_random() >> (64 - kFractionBits)
                                  : draw(interval);
    countdown = ((distance < span ? draw(interval) : distance - span) >> kFractionBits) + 1;
    if (distance >= span) return 0;
    // Stretched by the ratio of the intervals, the distance is one that was drawn at the greater.
    const uint32_t present = present_interval();
    return Wide{distance} * present < Wide{span} * interval ? present : 0;
  }

 private:
  __extension__ using Wide = unsigned __int128;
  static constexpr unsigned kFractionBits = 20;
  static constexpr uint64_t kLargestBytes = uint64_t{1} << 42;
  // Below this, a countdown in whole bytes is too coarse to be stretched.
  static constexpr uint32_t kLeastCountedInterval = 256;

  // SplitMix64.
  uint64_t next_random() {
    uint64_t bits = random_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  // From the exponential distribution, by von Neumann's method: a fraction is accepted if the falling run
  // that it starts has an odd length, and each refusal adds one.
  uint64_t draw(uint32_t mean) {
    for (uint64_t whole = 0;; whole += mean) {
      const uint64_t fraction = next_random();
      bool is_odd = true;
      for (uint64_t last = fraction, next = 0; (next = next_random()) < last; last = next) is_odd = !is_odd;
      if (is_odd)
        return (whole << kFractionBits) +
               static_cast<uint64_t>(Wide{fraction} * mean >> (64 - kFractionBits));
    }
  }

  uint64_t random_ = 0;
};

}  // namespace prof::heap
