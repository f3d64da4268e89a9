// Whether some live blocks keep growing, judged from readings of them over a stretch of time.
#pragma once

#include <array>
#include <optional>

#include "collector/analysis/heap.h"

namespace prof::analysis {

struct HeapReading {
  Estimate live;
  double squares = 0;             // the sum of the squares of the bytes that each live sample stands for
  double allocated_variance = 0;  // of all that has been allocated so far

  static HeapReading of(const HeapChange& change);
  HeapReading& operator+=(const HeapReading& other);
};

inline constexpr size_t kTrendReadings = 144;
using HeapReadings = std::array<HeapReading, kTrendReadings>;

// When to take them. They are spaced unevenly, so that they do not fall in step with a cycle.
std::array<int64_t, kTrendReadings> reading_times(Stretch stretch);

// If they keep growing, by how many bytes in the length of the stretch, at the pace of its later half.
std::optional<Estimate> steady_growth(const HeapReadings& readings);

// About the least growth in a stretch that is found, in small blocks that are sampled at this interval.
double least_found_growth(uint32_t interval);

}  // namespace prof::analysis
