#pragma once

#include <cstdint>

#include "collector/capture/clocks/sampling_rate.h"

namespace prof::capture {

struct SampleWeight {
  int64_t ns = 0;  // 0 for a paused or lost sample
  bool in_kernel = false;
};

// Shares one thread's CPU time among its samples.
//
// With the timer alone, a sample weighs the CPU time since the one before. The task clock fires only in user
// code, so each of its samples weighs one period, and the periods that it skips are a debt. That is paid to
// the timer's samples in the kernel, which know the call or the fault but come only at the tick.
class SampleWeigher {
 public:
  explicit SampleWeigher(SamplingRate rate) : rate_(rate), step_ns_(rate.timer_step_ns()) {}

  // Takes those fields of every shared::SampleRecord, paused and lost ones too, in order. Any values are
  // safe.
  SampleWeight weigh(int64_t cpu_ns, int64_t previous_cpu_ns, uint32_t flags, int64_t time_ns = 0);

  // The weight that a sample without a CPU clock was given in the end. The next measured gap includes it.
  void note_estimate(int64_t weight_ns) { estimated_ns_ += weight_ns; }

  // The task clock's period from now on, which strays from the one asked for.
  void set_period(int64_t period_ns) { rate_.period_ns = period_ns; }

  // How much more weight has been given out than the thread has used.
  int64_t paid_ahead_ns() const { return debt_ns_ < 0 ? -debt_ns_ : 0; }
  // What to add to the last weights, when the thread ends with this CPU clock (0 if unknown). It takes back
  // what was paid ahead.
  int64_t finish(int64_t end_cpu_ns) const;
  // The thread has had one sample, from the timer.
  bool was_hit_once() const { return only_one_tick_ && last_counted_; }

 private:
  int64_t weigh_timer(int64_t gap_ns, bool in_kernel, int64_t time_ns);
  int64_t weigh_task_clock(int64_t gap_ns);
  int64_t weigh_kernel_tick(int64_t gap_ns);

  SamplingRate rate_;
  int64_t step_ns_;
  int64_t last_time_ns_ = 0;
  int64_t last_cpu_ns_ = 0;
  int64_t past_tick_ns_ = 0;  // how long after its tick the last timer sample came
  int64_t since_task_clock_ns_ = 0;
  int64_t estimated_ns_ = 0;
  int64_t debt_ns_ = 0;      // CPU time seen and not yet given to a sample; negative when paid ahead
  bool task_clock_ = false;  // the last sample in user code came from it
  bool last_counted_ = false;
  bool only_one_tick_ = false;
  bool started_ = false;
};

}  // namespace prof::capture
