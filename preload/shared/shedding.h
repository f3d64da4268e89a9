// When the collector cannot keep up, it asks the handler to leave out most samples.
#pragma once

#include <cstdint>

namespace prof::shared {

inline constexpr uint32_t kMostShedding = 8;

// False for one sample in 2 to the power of `shedding`. The choice is in step with no loop of the program,
// even where the clock reads 0.
constexpr bool is_shed(uint32_t shedding, uint32_t sample_count, int64_t cpu_ns) {
  uint64_t bits = (static_cast<uint64_t>(cpu_ns) << 16U ^ sample_count) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 32U) * 0xbf58476d1ce4e5b9U;
  return shedding <= kMostShedding && bits >> (64 - kMostShedding) >> (kMostShedding - shedding) != 0;
}

}  // namespace prof::shared
