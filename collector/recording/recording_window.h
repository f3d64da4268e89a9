#pragma once

#include <algorithm>
#include <cstdint>

namespace prof::recording {

// The part of a run that is recorded. Times are CLOCK_MONOTONIC.
struct RecordingWindow {
  int64_t origin_ns = 0;  // the profile's time 0
  int64_t from_ns = 0;
  int64_t until_ns = INT64_MAX;

  bool holds(int64_t time_ns) const { return time_ns >= from_ns && time_ns <= until_ns; }
  int64_t profile_time(int64_t time_ns) const { return std::clamp(time_ns, origin_ns, until_ns) - origin_ns; }
};

}  // namespace prof::recording
