// The parts of a summary that add up: CPU times, counts, unprofiled programs and unsampled time.
#pragma once

#include "collector/profile/profile.h"

namespace prof::inline profile {

// Throws Error if a sum overflows.
void add_sums(Summary& sum, const Summary& part);
// Nothing goes below zero, and an entry that reaches it is dropped.
void subtract_sums(Summary& whole, const Summary& part);

}  // namespace prof::inline profile
