// Writing a sample into a thread's ring: begin_record, then the registers, fill_stack, and the ring's commit.
#pragma once

#include "preload/handler/foreign_stacks.h"
#include "preload/handler/state.h"

namespace prof {

// What a sample will read, at most.
struct CopyPlan {
  bool on_own_stack;
  bool follows_links;  // from foreign stacks
  bool follows_own_links;
  ForeignExtent first;  // of the stack that holds the stack pointer, if that is a foreign one
  ForeignExtent linked;
  uint64_t own_bytes;

  CopyPlan(ThreadState& thread, uint64_t sp);

  static uint64_t most_foreign_bytes() { return g_process.geometry.sample_ring_bytes / 4; }
  uint64_t least_foreign_bytes() const {
    return on_own_stack ? 0 : first.bytes < most_foreign_bytes() ? first.bytes : most_foreign_bytes();
  }

  // Up to 16 KB, up to 64 KB and so on, and one class for other stacks.
  uint32_t cost_class(bool in_kernel) const {
    constexpr uint32_t kForeign = shared::kCostClasses / 2 - 1;
    uint32_t size = 0;
    while (size + 1 < kForeign && own_bytes > (uint64_t{16} << 10 << 2 * size)) ++size;
    return 2 * (on_own_stack ? size : kForeign) + (in_kernel ? 1 : 0);
  }
};

struct SampleKind {
  uint32_t flags;
  uint32_t cost_class;

  bool has_stack() const { return (flags & (shared::kPaused | shared::kThinned)) == 0; }
};

// Reserves room and fills in what every sample has. Gives no space if the ring is full.
shared::RingWriter::Space begin_record(ThreadState& thread, const CopyPlan& plan, SampleKind kind,
                                       int64_t time_ns);

// Gives the record's size, or 0 if there is nothing to send.
uint64_t fill_stack(ThreadState& thread, uint64_t sp, const CopyPlan& plan, shared::RingWriter::Space space);

}  // namespace prof
