#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "collector/base/address.h"

namespace prof::unwinding {

// A frame holds at least a return address, so this is more than a stack of 32 MB can hold.
inline constexpr size_t kMaxFrames = size_t{1} << 22;

// What holds the code at an address.
enum class CodeKind : uint8_t {
  unmapped,   // no known mapping
  generated,  // executable memory that no ELF file backs
  file,       // an ELF file, whether or not it could be opened
};

struct UnwoundFrame {
  // An ELF address, or a run-time address outside ELF modules. Return addresses are less one.
  uint64_t address = 0;
  CodeKind kind = CodeKind::unmapped;
  uint32_t tag = 0;  // the mapping's

  friend bool operator==(const UnwoundFrame&, const UnwoundFrame&) = default;
};

// Why a walk does not reach the root.
enum class Truncation : uint8_t {
  none,
  unmapped_code,     // see CallStack::unmapped_address
  no_unwind_rule,    // in an ELF module
  no_frame_pointer,  // in generated code
  code_not_read,     // generated code, or a library that is not known, in a process that has gone or refuses
  unknown_register,
  unknown_link_register,
  stack_not_copied,
  switched_stack,
  implausible_frame,
  too_deep,
};

// A few words for the user, such as "no unwind information".
const char* describe(Truncation cause);

// The walker's state at a frame, as far as the frames outside it depend on it.
struct WalkCheckpoint {
  uint64_t sp = 0;
  uint64_t pc = 0;
  uint64_t frame_pointer = 0;
  uint64_t base_register = 0;
  bool has_frame_pointer = false;
  bool has_base_register = false;
  bool interrupted = false;

  friend bool operator==(const WalkCheckpoint&, const WalkCheckpoint&) = default;
};

// The result of unwinding. Keep one for each thread and pass it again: it is also the memo from which
// unchanged outer frames are reused.
struct CallStack {
  std::vector<UnwoundFrame> frames;  // outermost first; never empty
  size_t reused = 0;                 // this many of the first frames are those of the previous result
  Truncation truncation = Truncation::none;
  // If not 0, this many frames from the root were found by a search, and a gap follows them.
  size_t beyond_gap = 0;
  RuntimeAddress lacked_address;    // of the word that was missing for `stack_not_copied`, or 0
  RuntimeAddress unmapped_address;  // the first address met that lay in no mapping, or 0

  size_t walked = 0;  // how many frames were not taken from the memo

  std::vector<WalkCheckpoint> checkpoints;  // one for each frame

  // Only the unwinder uses these.
  size_t reusable = 0;  // the first frames, which depend on nothing further in
  uint64_t space_version = 0;
  uint64_t stack_end = 0;
};

}  // namespace prof::unwinding
