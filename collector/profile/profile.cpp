#include "collector/profile/profile.h"

#include <algorithm>
#include <array>

namespace prof::inline profile {

std::vector<Metric> time_metrics(bool wall) {
  std::vector<Metric> metrics = {{"cpu", "CPU time", Unit::nanoseconds, Extent::point}};
  if (wall) metrics.push_back({"wall", "wall time", Unit::nanoseconds, Extent::interval, kCpuMetric});
  return metrics;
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

void order_samples_within_threads(Profile& profile) {
  std::vector<int64_t> latest(profile.threads.size(), INT64_MIN);
  for (const Sample& sample : profile.samples) {
    if (std::exchange(latest[sample.thread], sample.time_ns) > sample.time_ns) {
      std::ranges::stable_sort(profile.samples, {}, &Sample::time_ns);
      return;
    }
  }
}

}  // namespace prof::inline profile
