#pragma once

#include <cstdint>

#include "preload/handler/memory.h"
#include "preload/handler/state.h"
#include "preload/shared/records.h"

namespace prof {

// Whether `sp` is in the thread's own stack, and that fits in the mirror.
bool is_on_own_stack(StackMirror& stack, uint64_t sp);

// Whether `sp` is below the mirror, but still where the thread's own stack would be.
bool is_too_deep(const StackMirror& stack, uint64_t sp);

// Copies up to `limit` bytes from just below `sp`. Sets the record's foreign_start and foreign_bytes.
void copy_foreign_stack(uint64_t sp, uint64_t limit, char* out, shared::SampleRecord& record);

// The lowest address in the thread's own stack to which the registers or the foreign copy may lead back,
// or the stack's top.
uint64_t find_way_back(const StackMirror& stack, const shared::SampleRecord& record, const char* foreign);

// Writes out the blocks from the record's outline_from down to its image_start that differ from the mirror,
// and updates the mirror by exactly those. A hole reads as zeros. Sets the record's block_count, and raises
// its image_start if the stack ends before. False if `capacity` blocks were not enough.
bool copy_changed_blocks(StackMirror& stack, Access access, shared::StackBlock* out, uint64_t capacity,
                         shared::SampleRecord& record);

}  // namespace prof
