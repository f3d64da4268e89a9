// What a runtime supplies to have its frames read. It runs in the signal handler, and in the collector for a
// thread that waits, so it may use nothing but the ProgramMemory. What it reads may be anything.
#pragma once

#include <concepts>
#include <cstdint>

#include "preload/shared/interpreters/items.h"
#include "preload/shared/interpreters/program_memory.h"
#include "preload/shared/thread_data.h"

namespace prof::shared {

struct WalkStep {
  uint64_t code = 0;  // the address of the frame's code; 0 for a frame that has none
  uint64_t instruction = 0;
  bool is_entry = false;  // see ItemKind::entry
  uint64_t anchor = 0;
};

// A CodeRecord, and where its parts lie.
struct CodeDescription {
  CodeRecord record;
  uint64_t parts[kCodeParts] = {};
  uint64_t hashed_end_bytes =
      2048;  // a longer table is known by its address, its size and this much of each end

  void set_part(CodePart part, uint64_t address, uint64_t size) {
    parts[part] = address;
    const uint32_t most = most_bytes_of(part);
    record.part_sizes[part] = size <= most ? static_cast<uint32_t>(size) : is_text(part) ? most : 0;
  }
};

// What a walker keeps of a thread between samples, to find its state sooner. All zeros at first.
struct WalkerHints {
  uint64_t words[2];
};

// A failure of the memory, or of its require(), is the failure of next() or describe().
template <class Walker>
concept FrameWalker = sizeof(typename Walker::Layout) <= sizeof(InterpreterLayout::fields) &&
                      requires(Walker walker, ProgramMemory& memory, const typename Walker::Layout& layout,
                               const ThreadIdentity& thread, WalkerHints& hints, uint64_t code,
                               CodeDescription& description) {
  Walker(memory, layout);
  walker.start(thread, hints);
  { walker.has_frames() } -> std::same_as<bool>;
  { walker.next() } -> std::same_as<WalkStep>;
  walker.recover();  // after next() has failed: goes on from frames that are sure, if there are any
  walker.describe(code, description);
};

}  // namespace prof::shared
