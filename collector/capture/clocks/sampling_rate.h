#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

namespace prof::capture {

// The rate asked for, and what the kernel's tick makes of it.
struct SamplingRate {
  int64_t period_ns = 0;
  int64_t tick_ns = 0;

  static SamplingRate on_this_machine(uint32_t frequency_hz);

  // The mean CPU time between two signals of a CPU timer, which the kernel checks only at its tick.
  int64_t timer_step_ns() const { return std::max(period_ns, tick_ns); }

  // For shared::Session. Where every tick is wanted, the interval is so short that even the first tick of a
  // thread finds the timer expired.
  uint64_t timer_interval_ns() const {
    constexpr int64_t kAlwaysExpiredNs = 10'000;
    return static_cast<uint64_t>(period_ns <= tick_ns ? kAlwaysExpiredNs : period_ns);
  }
};

// A line for the user where a CPU timer's signal can interrupt a system call, and otherwise empty.
std::string warn_of_interrupting_timers();

}  // namespace prof::capture
