#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "collector/capture/thread_status.h"
#include "collector/profile/profile.h"

namespace prof::recording {

// Where a thread was seen blocked. Time at a place without a stack is not written.
struct WaitPlace {
  StackId stack = kNone;
  LabelSetId labels = kNone;

  friend bool operator==(const WaitPlace&, const WaitPlace&) = default;
};

// Turns polls at one thread into intervals. The polls only say where it waits. How long comes from the
// scheduler's counts, as the time neither running nor runnable, so a late or missed poll changes no total.
class OffCpuAccounting {
 public:
  using Sink = std::function<void(const WaitPlace& place, int64_t end_ns, int64_t length_ns)>;

  OffCpuAccounting(int64_t start_ns, int64_t start_cpu_ns, int64_t tick_ns, Sink sink);

  // Before the first poll: leaves out the thread's life so far.
  void skip_to(int64_t now_ns, const capture::SchedulerCounts& counts) {
    seen_ns_ = now_ns;
    counts_ = counts;
  }

  // `place` is empty for a thread that is not blocked. Returns the time spent runnable since the last poll.
  int64_t observe(int64_t now_ns, const capture::SchedulerCounts& counts,
                  const std::optional<WaitPlace>& place);

  // `end_cpu_ns` is 0 if unknown. More polls may follow.
  void finish(int64_t end_ns, int64_t end_cpu_ns);

 private:
  void pay(int64_t amount_ns);
  void flush();

  Sink sink_;
  int64_t tick_ns_;
  int64_t seen_ns_;
  capture::SchedulerCounts counts_;
  bool blocked_ = false;  // at the last poll
  int64_t owed_ns_ = 0;   // blocked time not yet given to a place; exact only while the thread is blocked

  // The latest wait is held back, to grow and to be corrected.
  WaitPlace place_;
  int64_t entered_ns_ = 0;
  int64_t held_from_ns_ = 0;
  int64_t held_ns_ = 0;
};

}  // namespace prof::recording
