#pragma once

#include <vector>

#include "collector/unwinding/stepper.h"

namespace prof::unwinding {

// Finds the frames from the root of the thread's own stack towards one that could not be left. It gives only
// those that are certain, outermost first, and so perhaps not all or none.
std::vector<Registers> find_native_callers(Stepper& stepper, const Snapshot& snapshot,
                                           const WalkCheckpoint& broken);

}  // namespace prof::unwinding
