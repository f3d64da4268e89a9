#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "collector/capture/clocks/sample_weigher.h"
#include "collector/capture/clocks/task_clocks.h"
#include "collector/capture/record_parser.h"
#include "collector/capture/recorded_process.h"
#include "collector/capture/stack_image.h"
#include "collector/capture/thread_rings.h"

namespace prof {

// One thread of a recorded process. Times are CLOCK_MONOTONIC.
struct RecordedThread {
  RecordedProcess& process;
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
  int64_t end_cpu_ns = 0;  // 0 if unknown
  int64_t exec_key = 0;    // its last entry in the ExecTracker
  bool ending = false;     // this drain is its last

  ThreadAccount account;
  std::unique_ptr<ThreadClock> clock;
  std::unique_ptr<ObserverState> state;

  void advance_cpu(int64_t cpu_ns) {
    if (cpu_ns <= latest_cpu_ns) return;
    process.threads_cpu_ns = add_cpu_time(process.threads_cpu_ns, cpu_ns - latest_cpu_ns);
    latest_cpu_ns = cpu_ns;
  }
};

}  // namespace prof
