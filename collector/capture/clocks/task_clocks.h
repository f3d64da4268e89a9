// The collector runs task clocks on the program's threads from outside. The program therefore holds no
// descriptor and makes no call that its seccomp filter might forbid, and the clocks die with the collector.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "collector/base/descriptor.h"
#include "collector/capture/clocks/perf_event.h"
#include "collector/capture/clocks/sampling_rate.h"
#include "collector/capture/thread_locator.h"
#include "preload/shared/region.h"

namespace prof::capture {

// What the threads of a recording share. Make it as early as possible, but after raising RLIMIT_NOFILE, and
// in the process that will use it. It never waits.
class TaskClocks {
 public:
  // `wanted` is false for --clock timer.
  TaskClocks(SamplingRate rate, bool wanted);

  // While this holds, a thread may be waiting for its clock: tend again within a few milliseconds.
  bool starting() { return probe_ && !probe_->refusal(); }
  // For Summary::clock.
  const char* name() { return available() && (granted_ || !denied_) ? "perf+timer" : "timer"; }
  // Why a wanted task clock is not in use, or empty.
  std::string refusal();

 private:
  friend class ThreadClock;

  bool available();
  int64_t next_period_ns(bool longer, int64_t samples_behind);

  SamplingRate rate_;
  std::optional<PerfProbe> probe_;
  Descriptor held_;       // the kernel takes 14 ms to set perf up again once no event is open
  int64_t room_;          // for more clocks; most descriptors are left for modules and waiting threads
  int64_t room_to_wake_;  // for the threads whose timers may stop, beside that
  uint64_t random_state_;
  bool granted_ = false;
  bool denied_ = false;
};

// Gives one thread a task clock while it runs for long stretches. The clock adds about 4 us to each context
// switch, so a thread that switches often keeps to the timer. Destroy it before the slot is released.
class ThreadClock {
 public:
  // `at_once` does not wait for a first sample; it suits the first process's main thread.
  ThreadClock(TaskClocks& clocks, shared::ThreadSlot& slot, const ThreadClaim& claim, bool at_once);
  ThreadClock(const ThreadClock&) = delete;
  ThreadClock& operator=(const ThreadClock&) = delete;
  ~ThreadClock();

  // Call after each drain of the thread's ring, with the number of sample records in it and the CPU time that
  // all so far have covered. For a thread that has neither new samples nor a clock it costs a comparison.
  void tend(int64_t now_ns, uint32_t new_samples, int64_t cpu_ns) {
    if (new_samples != 0) keep_score(new_samples, cpu_ns);
    if (new_samples != 0 || event_ || waiting_to_start_ || is_dormant()) review(now_ns, new_samples);
  }

  // The recording was idle up to this much CPU time, so no samples are owed for it.
  void note_wake(int64_t cpu_ns) { periods_scored_ = cpu_ns / clocks_.rate_.period_ns; }

  int64_t period_ns() const { return period_ns_; }

  // In place of tend(), while the recording is idle. It lets the thread stop its timer, if a task clock will
  // be able to wake it.
  void rest();

 private:
  // Only a task clock can tell a thread whose timer is stopped to start it again.
  bool is_dormant() const {
    return may_stop_timer_ == true && slot_.dormant.load(std::memory_order_relaxed) != 0;
  }
  void review(int64_t now_ns, uint32_t new_samples);
  void keep_score(uint32_t new_samples, int64_t cpu_ns);
  int64_t change_period(bool longer);
  bool may_be_signalled() const;
  bool can_take_signals(const ThreadAddress& thread) const;
  bool leaves_signals_pending(int64_t now_ns, uint32_t new_samples);
  std::optional<int64_t> mean_stretch_ns(const ThreadAddress& thread);
  // False if it is worth trying again.
  bool start(const ThreadAddress& thread);
  void stop();

  TaskClocks& clocks_;
  shared::ThreadSlot& slot_;
  ThreadClaim claim_;
  std::optional<ThreadAddress> address_;
  Descriptor event_;
  SchedulerCounts counts_;
  int64_t next_review_ns_ = 0;
  int64_t review_interval_ns_;
  int64_t silent_since_ns_ = 0;
  int64_t next_silence_check_ns_ = 0;
  int64_t silent_count_ns_ = -1;  // the clock's count at the last such check
  int64_t period_ns_;
  int64_t periods_scored_ = 0;
  int64_t samples_behind_ = 0;  // of the rate asked for
  uint32_t samples_at_period_ = 0;
  std::optional<bool> may_stop_timer_;  // once decided
  bool longer_period_ = false;
  bool waiting_to_start_;
  bool unjudged_;  // the next review starts a clock however short its stretches have been
};

}  // namespace prof::capture
