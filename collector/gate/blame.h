#pragma once

#include <vector>

#include "collector/gate/change_meter.h"

namespace prof::gate {

// The functions that best explain a slowdown, worst first. No time is blamed twice. Empty when nothing
// slowed down, or everything did alike. Clears their paths in `unexplained`.
std::vector<Culprit> find_culprits(const ChangeMeter& meter, PathMask& unexplained);

}  // namespace prof::gate
