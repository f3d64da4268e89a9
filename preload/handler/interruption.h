// What a thread was doing when one of our clocks fired, which need not be what it does when the signal
// arrives.
#pragma once

#include <ucontext.h>

#include "preload/handler/state.h"

namespace prof {

class Interruption {
 public:
  Interruption(SamplingState& sampling, const ucontext_t& context, bool from_task_clock);

  bool from_task_clock() const { return from_task_clock_; }
  // The timer's tick fell in the system call or the page fault that the context returns from.
  bool in_kernel() const { return in_kernel_; }
  bool rewound_call() const { return rewound_call_; }
  // Nothing suggests that the signal is late.
  bool is_prompt() const { return unmasking_ == Unmasking::none && !missed_user_ticks(); }

  // Whether the signal waited behind a mask, given the CPU time since the last. The context then says nothing
  // about that time.
  bool was_blocked(int64_t elapsed_ns);

 private:
  enum class Unmasking : uint8_t { none, by_libc, raw };

  bool count_ticks();
  bool missed_user_ticks() const;

  SamplingState& sampling_;
  bool from_task_clock_;
  bool in_kernel_ = false;
  bool rewound_call_ = false;
  Unmasking unmasking_ = Unmasking::none;
  TickCounts ticks_;  // since the last signal of the timer
};

TickCounts read_tick_counts();

// The CPU time between two signals of the timer.
int64_t timer_step_ns();

}  // namespace prof
