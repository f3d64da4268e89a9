#pragma once

#include <cstdint>
#include <span>

#include "collector/capture/captured_thread.h"

namespace prof::capture {

// Its stacks and labels point into the ring and the thread's stack image. Paused and lost
// samples are not handed out, but thinned ones are, and those of the heap, which have no weight.
struct CapturedSample : ParsedSample {
  const CapturedThread* thread = nullptr;
  SampleWeight weight;
  std::span<const std::byte> stack;  // ends at the top of the thread's own stack
  uint64_t unchanged_from = 0;  // no byte from this address up has changed since the thread's last sample
};

// Reads one thread's samples up to a drain's mark, in turns. It changes only that thread, so several readers
// can be used at once.
class SampleReader {
 public:
  // What a turn means for the process and the recording.
  struct Turn {
    uint64_t records = 0;
    uint64_t bytes = 0;
    int64_t latest_cpu_ns = 0;
    int64_t paused_cpu_ns = 0;
    bool met_damage = false;
  };

  SampleReader(CapturedThread& thread, int64_t drain_ns) : thread_(&thread), drain_ns_(drain_ns) {}

  // Null at the end of the turn. A sample is valid until the next call, or the end of the round.
  const CapturedSample* next();

  // The rest is for the Capture.
  CapturedThread& thread() const { return *thread_; }
  Turn end_turn();
  bool is_done() const { return is_done_; }

 private:
  bool take(const BoundedReader::Record& record);
  SampleWeight account_for(shared::SampleRecord& record);
  int64_t estimate_cpu(int64_t estimate_ns);

  CapturedThread* thread_;
  int64_t drain_ns_;
  Turn turn_;
  bool is_done_ = false;
  CapturedSample sample_;
};

}  // namespace prof::capture
