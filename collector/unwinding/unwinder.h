#pragma once

#include <vector>

#include "collector/unwinding/address_space.h"
#include "collector/unwinding/call_stack.h"
#include "collector/unwinding/callees.h"
#include "collector/unwinding/link_register_recovery.h"
#include "collector/unwinding/snapshot.h"
#include "collector/unwinding/stepper.h"

namespace prof::unwinding {

struct WalkedFrame {
  UnwoundFrame frame;
  WalkCheckpoint checkpoint;
};

// Holds working memory and caches. Each thread that unwinds needs its own, which serves all processes.
class Unwinder {
 public:
  // Replaces the contents of `stack`. After a retry `stack.reused` refers to the first attempt's result,
  // so the smaller of the two counts is what the caller may keep from the sample before.
  void unwind(const AddressSpace& space, const Snapshot& snapshot, const UnwindOptions& options,
              CallStack& stack);

 private:
  std::vector<WalkedFrame> walked_;
  RuleCache rules_;
  CalleeCache callees_;
  ControlFlowCache flows_;
};

// How many of the frames have used time. If two signals come due together, the kernel delivers the second at
// the entry of the first one's handler, so neither that handler nor its trampoline has run.
size_t count_started_frames(const AddressSpace& space, const CallStack& stack);

}  // namespace prof::unwinding
