#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "collector/capture/captured_process.h"
#include "collector/capture/clocks/sample_weigher.h"
#include "collector/capture/clocks/task_clocks.h"
#include "collector/capture/record_parser.h"
#include "collector/capture/stack_image.h"
#include "collector/capture/thread_rings.h"

namespace prof::capture {

// One thread of a recorded process. Times are CLOCK_MONOTONIC.
struct CapturedThread {
  CapturedProcess& process;
  shared::ThreadSlot& slot;  // the program may write anything here at any time
  uint32_t slot_index = 0;
  ThreadClaim claim;
  ThreadRings rings;
  StackImage stack;
  SampleWeigher weigher;

  ThreadId id = kNone;  // until it has started
  int64_t start_ns = 0;
  int64_t latest_ns = 0;  // of its latest record
  int64_t end_ns = 0;
  int64_t start_cpu_ns = 0;
  int64_t latest_cpu_ns = 0;
  int64_t end_cpu_ns = 0;         // 0 if unknown
  int64_t exec_key = 0;           // its last entry in the ExecTracker
  bool replaces_process = false;  // that entry is no spawn
  bool ending = false;            // this drain is its last

  ThreadAccount account;
  std::unique_ptr<ThreadClock> clock;
  uint32_t new_samples = 0;  // in this drain

  std::string name;
  std::string slot_name;       // as last read
  bool may_be_renamed = true;  // it has run since /proc was asked for its name

  Thread describe(int64_t until_ns) const { return {process.id, shown_tid(), name, start_ns, until_ns}; }
  // Its own id stands in for a thread of another pid namespace that ended before we looked.
  pid_t shown_tid() const { return claim.outer_tid != 0 ? claim.outer_tid : claim.tid; }
  ThreadAddress address() const { return {process.outer_pid, claim.outer_tid}; }
  bool is_before_exec() const { return slot.in_exec.load(std::memory_order_relaxed) == 0; }
  // False while its memory may be another program's, and while it waits for the collector at exit.
  bool runs_captured_image() const;

  // Completes the claim, once the process has started.
  void find_outer_tid();
  void advance_cpu(int64_t cpu_ns);
  // The slot's name counts only when it changes, because /proc may have given a later one.
  void take_slot_name();
  void take_kernel_name();

  // Tells the handler what it need not copy in later samples.
  void publish_outline(uint32_t generation, std::span<const shared::OutlineWord> words) const;
};

}  // namespace prof::capture
