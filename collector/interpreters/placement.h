// Puts each run of interpreted frames just inside the native frame that executes it.
#pragma once

#include <vector>

#include "collector/interpreters/frame_reader.h"
#include "collector/unwinding/call_stack.h"

namespace prof::interpreters {

struct PlacedFrame {
  size_t after = 0;                  // so many of the native frames are outside it
  std::shared_ptr<const Code> code;  // null where frames are missing
  uint32_t line = 0;
  std::string_view module;
};

struct Placement {
  std::vector<PlacedFrame> frames;               // outermost first
  std::vector<size_t> stand_ins;                 // native frames to leave out, in order
  shared::Unread unread = shared::Unread::none;  // why some are missing

  // How many of the outer native frames it leaves as they are.
  size_t untouched() const {
    return std::min(frames.empty() ? SIZE_MAX : frames[0].after, stand_ins.empty() ? SIZE_MAX : stand_ins[0]);
  }
};

// Only the first `native_count` of the native frames count.
void place_frames(const Interpreters& interpreters, const InterpretedStacks& stacks,
                  const unwinding::CallStack& calls, size_t native_count, Placement& placement);

// A few words for the user, such as "caught half-built".
const char* describe(shared::Unread cause);

}  // namespace prof::interpreters
