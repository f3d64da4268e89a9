// From the collector's segments to the pprof profiles that other systems take.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collector/profile/profile.h"
#include "collector/recording/control/client.h"

namespace prof::remote {

// The next segment's file, or none after the last. Throws Error, also for one that is too large to hold.
std::optional<std::string> receive_segment(recording::SegmentStream& stream);

// One metric of a segment as gzipped pprof. It has no labels for pids and tids, since a server would keep a
// series for each.
std::string scraped_pprof(Profile segment, const std::string& metric);

enum class LiveColumns : uint8_t { at_end, change };  // since the segment's start

// The same for the heap. The metric decides which column is shown first.
std::string scraped_heap_pprof(Profile segment, const std::string& metric, LiveColumns live);

// Pyroscope's defaults. The bytes are its rate limiter's burst, which is below its limit on a profile's size.
struct PushLimits {
  size_t samples = 16'000;
  size_t uncompressed_bytes = 2'000'000;
  uint32_t depth = 1000;
  size_t labels = SIZE_MAX;  // of the program's own, in one sample; the first by name are kept
};

// The same for each metric of time that has samples and for the heap, in as many parts as the limits need.
// Addresses of one line are folded into one location, and the outer frames of a stack that is too deep become
// "[truncated]".
std::vector<std::string> pushed_pprofs(Profile segment, const PushLimits& limits = {});

}  // namespace prof::remote
