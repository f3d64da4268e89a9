#pragma once

#include <cstdint>
#include <optional>

#include "collector/base/descriptor.h"
#include "collector/capture/clocks/thread_locator.h"

namespace prof {

// A thread's /proc/PID/task/TID/schedstat.
struct SchedulerCounts {
  int64_t running_ns = 0;   // while the thread runs, up to a tick behind
  int64_t runnable_ns = 0;  // grows when the thread gets a CPU
  int64_t turns = 0;        // times it got a CPU

  friend bool operator==(const SchedulerCounts&, const SchedulerCounts&) = default;
};

Descriptor open_thread_file(const ThreadAddress& thread, const char* file);

// Nothing when the thread is gone or the kernel does not count.
std::optional<SchedulerCounts> read_scheduler_counts(const Descriptor& schedstat);

}  // namespace prof
