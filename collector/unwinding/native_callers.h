#pragma once

#include <vector>

#include "collector/unwinding/stepper.h"

namespace prof::unwinding {

// Finds the frames from the root of the thread's own stack towards code that cannot be unwound, whose stack
// pointer is `sp`. It gives only those that are certain, outermost first, and so perhaps not all or none.
std::vector<Registers> find_native_callers(Stepper& stepper, const Snapshot& snapshot, uint64_t sp);

}  // namespace prof::unwinding
