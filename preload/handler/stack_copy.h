#pragma once

#include <cstdint>
#include <span>

#include "preload/handler/memory.h"
#include "preload/handler/state.h"
#include "preload/shared/records.h"

namespace prof {

// Whether `sp` is in the thread's own stack, and that fits in the mirror.
bool is_on_own_stack(StackMirror& stack, uint64_t sp);

// Whether `sp` is below the mirror, but still where the thread's own stack would be.
bool is_too_deep(const StackMirror& stack, uint64_t sp);

// The lowest of `lowest` and of those words that may lead back into the thread's own stack.
uint64_t find_way_back(const StackMirror& stack, std::span<const uint64_t> words, uint64_t lowest);

// Writes out the blocks from the record's outline_from down to its image_start that differ from the mirror,
// and updates the mirror by exactly those. A hole reads as zeros. Sets the record's block_count, and raises
// its image_start if the stack ends before. False if `capacity` blocks were not enough.
bool copy_changed_blocks(StackMirror& stack, Access access, shared::StackBlock* out, uint64_t capacity,
                         shared::SampleRecord& record);

}  // namespace prof
