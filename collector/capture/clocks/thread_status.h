// What /proc tells of a process's threads.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collector/capture/clocks/thread_locator.h"

namespace prof {

// From /proc/PID/task/TID/status.
struct ThreadStatus {
  pid_t inner_tid = 0;  // in its own pid namespace
  bool blocks_sample_signal = false;
  bool handles_sample_signal = false;
  uint64_t seccomp_filters = 0;  // at least 1 if there are any
  int64_t queue_room = 0;        // how many more signals its user may have pending
};

// From /proc/PID/task/TID/stat.
struct ThreadStat {
  std::string name;
  char state = 'R';
  bool is_io_worker = false;
  int64_t user_ns = 0;  // both in steps of 10 ms
  int64_t kernel_ns = 0;

  bool has_ended() const { return state == 'Z' || state == 'X'; }
  bool is_stopped() const { return state == 'T' || state == 't'; }
};

std::optional<ThreadStatus> parse_thread_status(std::string_view text);
std::optional<ThreadStat> parse_thread_stat(std::string_view text);

// These give nothing when the thread is gone.
std::optional<ThreadStatus> read_thread_status(const ThreadAddress& thread);
std::optional<ThreadStat> read_thread_stat(const ThreadAddress& thread);
std::optional<int64_t> read_thread_cpu_ns(const ThreadAddress& thread);

std::vector<pid_t> list_threads(pid_t pid);
std::vector<pid_t> list_children(const ThreadAddress& thread);

}  // namespace prof
