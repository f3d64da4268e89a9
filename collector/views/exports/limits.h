#pragma once

#include <cstdint>

#include "collector/base/error.h"
#include "collector/base/units.h"

namespace prof::views {

// For formats that spell out every stack, where a deep recursion makes a small profile fill a disk.
inline void check_spelled_out_frames(uint64_t frames) {
  constexpr uint64_t kMostFrames = 1'000'000'000;  // gigabytes of output, which no viewer loads
  if (frames <= kMostFrames) return;
  throw Error("this format would spell out " + format_count(frames) + " frames, over the limit of " +
              format_count(kMostFrames) + ": add a filter, or export html, svg or firefox");
}

}  // namespace prof::views
