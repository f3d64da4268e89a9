// The call paths whose live heap keeps growing.
#pragma once

#include <vector>

#include "collector/analysis/function_index.h"
#include "collector/analysis/heap.h"

namespace prof::analysis {

struct GrowingPath {
  std::vector<const SourceFrame*> frames;  // as HolderPaths gives them; none for all other paths together
  Estimate bytes_per_second;
  Estimate live_bytes;  // at the end of the stretch
};

struct HeapGrowth {
  Stretch stretch;                 // that was judged
  std::vector<GrowingPath> paths;  // fastest first
};

inline constexpr uint32_t kDefaultGrowthDepth = 8;

// Judges the selected range within the last run that it touches, less any clean-up before an exit. Paths of
// `depth` frames are tried first. Those left over are joined under ever shorter ones, since a leak may be
// spread over many callers.
HeapGrowth find_growth(const Profile& profile, const Selection& selection, const FunctionIndex& functions,
                       const FrameFold& fold, uint32_t depth = kDefaultGrowthDepth);

}  // namespace prof::analysis
