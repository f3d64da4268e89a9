// What the session keeps for each process and thread.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "collector/capture/recorded_thread.h"
#include "collector/recording/held_samples.h"
#include "collector/recording/mapping_history.h"
#include "collector/recording/outline_tracker.h"
#include "collector/recording/thread_waits.h"
#include "collector/unwinding/call_stack.h"

namespace prof {

struct ProcessState final : ObserverState {
  MappingHistory mappings;
  int64_t maps_read_ns = 0;
  int64_t next_maps_read_ns = 0;
  ModuleId jit = kNone;
  std::set<uint64_t> jitdump_inodes;
};

// A thread's last stack, whose outer part the next one usually shares.
struct StackMemo {
  CallStack calls;
  std::vector<StackId> nodes;  // for each of the first frames, the stack that ends with it
  bool truncated = false;
};

struct ThreadState final : ObserverState {
  StackMemo memo;
  OutlineTracker outline;
  HeldSamples held;
  std::vector<Span> open_spans;  // by depth; one whose beginning was lost has no thread
  std::string label_bytes;       // of the last sample, and their id
  LabelSetId labels = kNone;
  std::string name;
  std::string slot_name;
  bool may_be_renamed = true;
  StackId latest_stack = kNone;
  std::unique_ptr<ThreadWaits> waits;  // with --wall
};

inline ProcessState& state_of(const RecordedProcess& process) {
  return static_cast<ProcessState&>(*process.state);
}
inline ThreadState& state_of(const RecordedThread& thread) {
  return static_cast<ThreadState&>(*thread.state);
}

}  // namespace prof
