#include "collector/profile/profile.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace prof::inline profile {

std::vector<Metric> time_metrics(bool wall) {
  std::vector<Metric> metrics = {{"cpu", "CPU time", Unit::nanoseconds, Extent::point}};
  if (wall) metrics.push_back({"wall", "wall time", Unit::nanoseconds, Extent::interval, kCpuMetric});
  return metrics;
}

std::vector<Metric> heap_metrics() {
  const auto metric = [](const char* name, const char* title, Unit unit, HeapMeasure measure) {
    return Metric{.name = name, .title = title, .unit = unit, .heap = measure};
  };
  return {metric("allocated", "allocated memory", Unit::bytes, HeapMeasure::allocated),
          metric("allocations", "allocations", Unit::count, HeapMeasure::allocations),
          metric("peak", "peak heap", Unit::bytes, HeapMeasure::peak),
          metric("leaked", "leaked memory", Unit::bytes, HeapMeasure::leaked),
          metric("live", "live heap", Unit::bytes, HeapMeasure::live)};
}

std::vector<Metric> recorded_metrics(const Summary& summary) {
  std::vector<Metric> metrics = time_metrics(summary.wall);
  if (summary.heap_interval != 0) std::ranges::copy(heap_metrics(), std::back_inserter(metrics));
  return metrics;
}

// A block counts one byte more than its size, so that an empty one has a chance too.
double sampling_chance(uint64_t size, uint32_t interval) {
  return interval <= 1 ? 1 : -std::expm1(-(static_cast<double>(size) + 1) / interval);
}

Function marker_function(Marker marker, const std::string& detail) {
  constexpr std::array kNames = {
      "",         "truncated", "waiting",      "runnable", "process start-up", "process exits",
      "profiler", "gap",       "unread frames"};
  const std::string name = kNames.at(static_cast<size_t>(marker));
  return {.name = "[" + name + (detail.empty() ? "" : ": " + detail) + "]",
          .kind = FrameKind::synthetic,
          .marker = marker};
}

void order_by_time(Profile& profile) {
  std::ranges::stable_sort(profile.heap, {}, &HeapChange::time_ns);
  std::ranges::stable_sort(profile.resident, {}, &ResidentMemory::time_ns);
  std::vector<int64_t> latest(profile.threads.size(), INT64_MIN);
  for (const Sample& sample : profile.samples) {
    if (std::exchange(latest[sample.thread], sample.time_ns) > sample.time_ns) {
      std::ranges::stable_sort(profile.samples, {}, &Sample::time_ns);
      return;
    }
  }
}

}  // namespace prof::inline profile
