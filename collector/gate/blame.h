#pragma once

#include <optional>
#include <vector>

#include "collector/gate/change_meter.h"

namespace prof::gate {

// The functions that best explain a slowdown, worst first. No time is blamed twice. Empty when nothing
// slowed down, or everything did alike. Clears their paths in `unexplained`.
std::vector<Culprit> find_culprits(const ChangeMeter& meter, PathMask& unexplained);

// The own time of a function that is nearly the whole new program. It has nothing to move against, so only
// seconds can name it.
std::optional<size_t> dominant_part(const ChangeMeter& meter);

}  // namespace prof::gate
