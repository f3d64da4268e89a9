#pragma once

#include <vector>

#include "collector/gate/change_meter.h"

namespace prof::gate {

// The few functions whose seconds changed most within `unexplained`, either way, proven or not. No time is
// counted twice.
std::vector<Culprit> find_largest_changes(const ChangeMeter& meter, PathMask unexplained);

}  // namespace prof::gate
