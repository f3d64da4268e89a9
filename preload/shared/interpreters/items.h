// How interpreted frames travel: a sample's last part is a series of items.
#pragma once

#include <cstdint>

namespace prof::shared {

inline constexpr uint32_t kMaxLayouts = 4;  // for a program image and its forks
inline constexpr uint32_t kMaxInterpretedFrames = 1 << 16;

// What the collector tells the handler of an interpreter.
struct InterpreterLayout {
  uint32_t walker = 0;              // an index into interpreters::Walkers
  alignas(8) char fields[56] = {};  // that walker's Layout

  bool operator==(const InterpreterLayout&) const = default;
};

// A thread sends each code once, into a slot that its frames then name. It starts again from time to time.
inline constexpr uint32_t kCodeSlots = 4096;
inline constexpr uint64_t kMaxCodeBytesInSlots = 16 << 20;

// Why frames are missing.
enum class Unread : uint8_t { none, half_built, no_room, too_deep, refused, too_early, elsewhere };

enum class ItemKind : uint8_t {
  interpreter,  // `index` is its layout's. Its frames follow, innermost first
  frame,        // `index` is its code's slot, and `value` its instruction
  entry,  // a run of the evaluation loop began with the last frame. `value` lies in its native frame, or is 0
  unread,  // one frame
  broken,  // the frames so far are not to be believed
  cut,     // the outer frames are missing
  code,    // for the slot `index`. `size` bytes follow: a CodeRecord, its parts, and padding
  forget,  // all slots are empty
};

struct Item {
  ItemKind kind = ItemKind::interpreter;
  Unread cause = Unread::none;
  uint16_t index = 0;
  uint32_t size = 0;
  uint64_t value = 0;
};

// The parts of a code, in the runtime's own encodings.
enum CodePart : uint32_t { kCodeName, kCodeFile, kCodeLines, kCodeLineIndex, kCodeParts };

constexpr bool is_text(uint32_t part) { return part <= kCodeFile; }
// A longer text is cut. A longer table is left out, and its code has no lines.
constexpr uint32_t most_bytes_of(uint32_t part) { return is_text(part) ? 1024 : 512 << 10; }

// A function, a block or a module's body: whatever has bytecode.
struct CodeRecord {
  uint64_t bytecode = 0;  // its address
  uint64_t extra = 0;     // for the runtime's own use
  uint32_t bytecode_size = 0;
  int32_t first_line = 0;
  uint32_t part_sizes[kCodeParts] = {};
};

}  // namespace prof::shared
