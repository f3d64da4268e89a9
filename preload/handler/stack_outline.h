#pragma once

#include <cstdint>

#include "preload/handler/memory.h"
#include "preload/handler/state.h"

namespace prof {

// Checks the collector's outline of the stack, from the top down to `start`. Sets the record's
// outline_generation, and its outline_from to where the bytes above need not be compared.
void check_outline(const ThreadState& thread, Access access, uint64_t start, shared::SampleRecord& record);

}  // namespace prof
