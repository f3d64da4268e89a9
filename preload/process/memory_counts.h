// The process's peak resident memory and page faults, which are gone from /proc once it has ended.
#pragma once

#include "preload/shared/records.h"

namespace prof {

// At start-up.
void note_memory_of_earlier_images();
// What cannot be read is 0.
shared::MemoryCounts read_memory_counts();

}  // namespace prof
