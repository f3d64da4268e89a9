// What /proc tells of a process's threads.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "collector/base/descriptor.h"
#include "preload/shared/records.h"

namespace prof::capture {

// A thread's ids in our pid namespace.
struct ThreadAddress {
  pid_t pid = 0;
  pid_t tid = 0;

  bool exists() const;
  // Both take the name of a file in /proc/PID/task/TID. The text is empty if it cannot be read.
  Descriptor open_file(const char* name) const;
  std::string read_file(const char* name) const;
};

// From /proc/PID/task/TID/status.
struct ThreadStatus {
  pid_t inner_tid = 0;  // in its own pid namespace
  uint64_t blocked_signals = 0;
  uint64_t handled_signals = 0;
  uint64_t seccomp_filters = 0;  // at least 1 if there are any
  int64_t queue_room = 0;        // how many more signals its user may have pending

  bool blocks(int signal) const { return (blocked_signals >> (signal - 1) & 1) != 0; }
  bool handles(int signal) const { return (handled_signals >> (signal - 1) & 1) != 0; }
};

// From /proc/PID/task/TID/stat.
struct ThreadStat {
  std::string name;
  char state = 'R';
  bool is_io_worker = false;
  int64_t user_ns = 0;  // both in steps of 10 ms
  int64_t kernel_ns = 0;
  pid_t parent_pid = 0;

  bool has_ended() const { return state == 'Z' || state == 'X'; }
  bool is_stopped() const { return state == 'T' || state == 't'; }
};

// From /proc/PID/task/TID/schedstat.
struct SchedulerCounts {
  int64_t running_ns = 0;   // while the thread runs, up to a tick behind
  int64_t runnable_ns = 0;  // grows when the thread gets a CPU
  int64_t turns = 0;        // times it got a CPU

  friend bool operator==(const SchedulerCounts&, const SchedulerCounts&) = default;
};

struct ProcessMemory {
  shared::MemoryCounts counts{};
  uint64_t resident_bytes = 0;
};

// `id` is any thread's. The peak is read only if there have been faults since the `earlier` counts.
std::optional<ProcessMemory> read_process_memory_use(pid_t id, const shared::MemoryCounts& earlier);

// These give nothing when the thread is gone.
std::optional<ThreadStatus> read_thread_status(const ThreadAddress& thread);
std::optional<ThreadStat> read_thread_stat(const ThreadAddress& thread);
std::optional<int64_t> read_thread_cpu_ns(const ThreadAddress& thread);
// Takes the open file, which can be read again and again. Gives nothing, too, if the kernel does not count.
std::optional<SchedulerCounts> read_scheduler_counts(const Descriptor& schedstat);

std::vector<pid_t> list_threads(pid_t pid);
std::vector<pid_t> list_children(const ThreadAddress& thread);

}  // namespace prof::capture
