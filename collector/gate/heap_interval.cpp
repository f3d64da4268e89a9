#include "collector/gate/heap_interval.h"

#include <algorithm>
#include <cmath>

#include "collector/analysis/heap.h"

namespace prof::gate {
namespace {

constexpr uint32_t kLongestInterval = 512 << 10;
// The interval of four pairs reaches about 2.5 of one run's standard errors, and their estimate strays
// by 1.5.
constexpr double kErrorsInPrecision = 6;
// So few cost little, and exact figures are worth that.
constexpr double kFewSamples = 50'000;
// A first run misses about an interval's worth of small blocks, which are taken to have this size.
constexpr uint64_t kMissedBlockSize = 32;

}  // namespace

void HeapIntervalChoice::add(const Profile& profile, const analysis::Selection& selection) {
  Pilot& pilot = pilots_.emplace_back();
  pilot.unit = analysis::metric_named(profile, selection.metric).unit;
  const Blocks missed = {kMissedBlockSize,
                         static_cast<double>(profile.summary.heap_interval) / kMissedBlockSize};
  pilot.allocated = pilot.selected = {missed};
  for (const HeapChange& change : profile.heap) {
    if (change.allocated > 0)
      pilot.allocated.push_back(
          {change.size, analysis::HeapAmount::of(change, change.allocated).blocks.value});
  }
  for (const auto& [sample, amount] : analysis::select_heap(profile, selection)) {
    pilot.selected.push_back(
        {static_cast<uint64_t>(amount.bytes.value / amount.blocks.value), amount.blocks.value});
    pilot.total += amount.in(pilot.unit).value;
  }
}

double HeapIntervalChoice::Pilot::samples_at(uint32_t interval) const {
  double samples = 0;
  for (const auto& [size, count] : allocated) samples += count * sampling_chance(size, interval);
  return samples;
}

double HeapIntervalChoice::Pilot::error_at(uint32_t interval) const {
  double variance = 0;
  for (const auto& [size, count] : selected) {
    variance += count * sampling_chance(size, interval) *
                analysis::HeapAmount::of({.size = size, .interval = interval}, 1).in(unit).variance;
  }
  return std::sqrt(variance);
}

uint32_t HeapIntervalChoice::interval(double precision, double most_samples) const {
  const auto takes_at_most = [&](uint32_t interval, double samples) {
    return std::ranges::all_of(pilots_,
                               [&](const Pilot& pilot) { return pilot.samples_at(interval) <= samples; });
  };
  const auto is_precise = [&](uint32_t interval) {
    return std::ranges::all_of(pilots_, [&](const Pilot& pilot) {
      return pilot.error_at(interval) * kErrorsInPrecision <= pilot.total * precision;
    });
  };
  if (takes_at_most(1, kFewSamples)) return 1;
  uint32_t interval = kLongestInterval;
  while (interval > 1 && !is_precise(interval) && takes_at_most(interval / 2, most_samples)) interval /= 2;
  // Where that takes most of the allocations, the rest may as well be taken.
  const bool is_nearly_all = std::ranges::all_of(
      pilots_, [&](const Pilot& pilot) { return pilot.samples_at(1) <= 2 * pilot.samples_at(interval); });
  return is_nearly_all && takes_at_most(1, most_samples) ? 1 : interval;
}

}  // namespace prof::gate
