#pragma once

#include <cstdint>

namespace prof::shared {

// Why some of a thread's CPU time is in no sample.
enum class Gap : uint32_t {
  // The library measures these, in ThreadSlot::gap_ns.
  signal_blocked,
  copying,
  ring_full,
  system_call_dispatch,
  // With these, as with the last above, it runs no clock on the thread: see ThreadSlot::stopped_by.
  no_timer,
  seccomp_filter,
  go_without_libc,
  // The collector finds these.
  handler_replaced,
  no_ring,
  io_uring_worker,
  foreign_thread,
  foreign_process,
  thread_ending,
  killed,
  dormant,
  missed_by_ticks,
  none,
};

inline constexpr uint32_t kMeasuredGaps = static_cast<uint32_t>(Gap::no_timer);

}  // namespace prof::shared
