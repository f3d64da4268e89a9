#pragma once

#include <sys/types.h>

#include <cstdint>
#include <ctime>

namespace prof::inline base {

inline constexpr int64_t kMillisecondNs = 1'000'000;
inline constexpr int64_t kSecondNs = 1'000'000'000;

// 0 if the clock cannot be read.
inline int64_t read_clock_ns(clockid_t clock) {
  timespec time{};
  return clock_gettime(clock, &time) == 0 ? time.tv_sec * kSecondNs + time.tv_nsec : 0;
}

inline int64_t monotonic_now_ns() { return read_clock_ns(CLOCK_MONOTONIC); }

// 0 once the process has been reaped.
inline int64_t process_cpu_time_ns(pid_t pid) {
  clockid_t clock{};
  return clock_getcpuclockid(pid, &clock) == 0 ? read_clock_ns(clock) : 0;
}

}  // namespace prof::inline base
