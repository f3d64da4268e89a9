#pragma once

#include <sys/types.h>

#include <array>

#include "collector/interpreters/frame_reader.h"
#include "preload/shared/interpreters/frame_writer.h"

namespace prof::interpreters {

// Runs the walkers from outside, on threads that stand still. It takes some megabytes.
class RemoteWalk {
 public:
  // They are valid until the next call.
  const InterpretedStacks& read_frames(pid_t tid, const shared::ThreadIdentity& thread,
                                       const Interpreters& interpreters, CodeCache& cache);
  // For the thread that was just read. Such as "GIL", or empty.
  std::string_view awaited_lock(const Interpreters& interpreters, uint64_t futex);

 private:
  pid_t tid_ = 0;
  shared::ThreadIdentity thread_{};
  shared::FrameWriter writer_{};
  FrameReader reader_;
  alignas(shared::Item) std::array<std::byte, 3 << 20> items_;
};

}  // namespace prof::interpreters
