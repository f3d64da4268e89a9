#pragma once

#include <cstdint>

#include "preload/handler/state.h"
#include "preload/shared/records.h"

namespace prof {

// Whether the stack can be read directly from `sp`, red zone included, and fits in the mirror.
bool is_on_own_stack(StackMirror& stack, uint64_t sp);

// Whether `sp` is below the mirror, but still where the thread's own stack would be.
bool is_too_deep(const StackMirror& stack, uint64_t sp);

// The main thread's stack may grow as far as RLIMIT_STACK says now.
void refresh_stack_limit(StackMirror& stack);

// Copies up to `limit` bytes from just below `sp` through the kernel, which stops at the first unreadable
// page instead of faulting. Sets the record's foreign_start and foreign_bytes.
void copy_foreign_stack(uint64_t sp, uint64_t limit, char* out, shared::SampleRecord& record);

// The lowest address in the thread's own stack to which the registers or the foreign copy may lead back,
// or the stack's top.
uint64_t find_way_back(const StackMirror& stack, const shared::SampleRecord& record, const char* foreign);

// Writes out the blocks from the top down to `start` that differ from the mirror, and updates the mirror
// by exactly those. Sets the record's block_count. False if `capacity` blocks were not enough.
bool copy_changed_blocks(StackMirror& stack, uint64_t start, shared::StackBlock* out, uint64_t capacity,
                         shared::SampleRecord& record);

}  // namespace prof
