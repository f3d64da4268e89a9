// Words for the heap that the report and the page share.
#pragma once

#include <span>
#include <string>

#include "collector/analysis/function_index.h"
#include "collector/analysis/heap.h"

namespace prof::views {

inline constexpr const char* kPeakBias =
    "The peak is the highest of many estimates, so where the heap stays near it for long, it can be too high "
    "by a few standard errors";

// Such as "grow < parse < main", from frames that come innermost first.
std::string path_text(const analysis::FunctionIndex& functions, std::span<const SourceFrame* const> frames);

struct RateUnit {
  double seconds;
  const char* phrase;
  const char* heading;

  analysis::Estimate of(const analysis::Estimate& per_second) const {
    return {per_second.value * seconds, per_second.variance * seconds * seconds};
  }
};

// For growth over the stretch.
RateUnit rate_unit_for(Stretch stretch);

}  // namespace prof::views
