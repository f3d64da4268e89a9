// The heap metrics, worked out from a profile's sampled blocks.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "collector/analysis/selection.h"

namespace prof::analysis {

// A sum over sampled blocks, each weighed by the inverse of its chance. Blocks are sampled independently, so
// variances add up.
struct Estimate {
  double value = 0;
  double variance = 0;

  Estimate& operator+=(const Estimate& other) {
    value += other.value;
    variance += other.variance;
    return *this;
  }
  double standard_error() const { return std::sqrt(variance); }
};

struct HeapAmount {
  Estimate bytes;
  Estimate blocks;

  // What so many of the change's blocks stand for. A negative count takes both values and variances away.
  static HeapAmount of(const HeapChange& change, int64_t count);
  HeapAmount& operator+=(const HeapAmount& other);
  const Estimate& in(Unit unit) const { return unit == Unit::bytes ? bytes : blocks; }
};

// Or else it is of the blocks that are live at some moment.
constexpr bool is_of_allocation(HeapMeasure measure) {
  return measure == HeapMeasure::allocated || measure == HeapMeasure::allocations;
}

struct HeapSample {
  Sample sample;  // with the amount in the metric's unit, as a whole number
  HeapAmount amount;
};

// For a selection of a heap metric. Its stacks end at the caller of the allocator.
//
//   allocated, allocations  what was allocated within the time range, each at its time
//   peak                    what was live when the selected processes together held the most, in each run
//   leaked                  what each process held at its end, or at the end of the range; an exec frees all
//   live                    what the processes held that ran at the end of the range, or else last in each
//   run
//
// Filters on threads, functions and labels choose among the blocks of that moment, and do not move it.
std::vector<HeapSample> select_heap(const Profile& profile, const Selection& selection);
std::vector<Sample> heap_samples(const Profile& profile, const Selection& selection);
Estimate heap_total(const Profile& profile, const Selection& selection);
Estimate heap_total(std::span<const HeapSample> samples, Unit unit);

// The values of the samples in a unit, as whole numbers. Fractions are carried on, so that each stack's sum
// and the total are right to within 1.
void set_whole_values(const Profile& profile, std::span<HeapSample> samples, Unit unit);

// The changes that pass the selection's filters, at whatever time, with stacks as above. None restates: the
// blocks of before are freed at that moment instead.
std::vector<HeapChange> plain_heap_changes(const Profile& profile, const Selection& selection);

// For each process, the last moment at which it held its blocks.
std::vector<int64_t> last_moments(const Profile& profile);

// A process's live bytes from a moment on.
struct HeapLevel {
  int64_t time_ns = 0;
  ProcessId process = kNone;
  double bytes = 0;
};

// In time order. Each process that has any ends with a level of 0, just after its end.
std::vector<HeapLevel> heap_levels(const Profile& profile);

}  // namespace prof::analysis
