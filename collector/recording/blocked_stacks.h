#pragma once

#include <cstddef>
#include <vector>

#include "collector/capture/waiting/system_call_names.h"
#include "collector/capture/waiting/thread_reader.h"
#include "collector/recording/profile_recorder.h"

namespace prof {

// False while the thread's memory may be another program's, or it is waiting for the collector at exit.
bool runs_recorded_image(const RecordedThread& thread);

struct BlockedStack {
  ThreadReader::Status status = ThreadReader::Status::running;  // the rest is for a blocked thread
  long system_call = -1;
  StackId stack = kNone;
  LabelSet labels;
  size_t copied_bytes = 0;
  bool truncated = false;
};

// Reads and unwinds blocked threads.
class BlockedStacks {
 public:
  explicit BlockedStacks(StackBuilder& stacks) : stacks_(stacks) {}

  // Takes counts read just before. It may add threads to the recorder.
  BlockedStack read(RecordedProcess& process, ThreadReader& reader, const SchedulerCounts& counts);

 private:
  StackBuilder& stacks_;
  std::vector<std::byte> buffer_;
  StackMemo memo_;
};

}  // namespace prof
