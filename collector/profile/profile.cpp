#include "collector/profile/profile.h"

#include <array>

namespace prof::inline profile {

std::vector<Metric> time_metrics(bool wall) {
  std::vector<Metric> metrics = {{"cpu", "CPU time", Unit::nanoseconds, Extent::point}};
  if (wall) metrics.push_back({"wall", "wall time", Unit::nanoseconds, Extent::interval, kCpuMetric});
  return metrics;
}

Function marker_function(Marker marker, const std::string& detail) {
  constexpr std::array kNames = {
      "", "truncated", "waiting", "runnable", "process start-up", "process exits", "profiler", "gap"};
  const std::string name = kNames.at(static_cast<size_t>(marker));
  return {.name = "[" + name + (detail.empty() ? "" : ": " + detail) + "]",
          .kind = FrameKind::synthetic,
          .marker = marker};
}

}  // namespace prof::inline profile
