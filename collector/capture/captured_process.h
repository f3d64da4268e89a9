#pragma once

#include <sys/types.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "collector/base/clock.h"
#include "collector/base/process_watch.h"
#include "collector/capture/coverage/thread_account.h"
#include "collector/capture/thread_status.h"
#include "collector/profile/profile.h"
#include "preload/shared/records.h"

namespace prof::capture {

class RegionReader;
struct CapturedThread;

// What the kernel has told of an image's memory, or the image itself.
struct MemoryAccount {
  shared::MemoryCounts latest{};
  shared::MemoryCounts before_exec{};  // of which the faults count on
  uint64_t resident_bytes = 0;
  bool may_have_changed = true;

  void note(const shared::MemoryCounts& counts);
  MemoryUse use() const;
};

// How a process came to be, which exec does not change.
struct Origin {
  ProcessId parent = kNone;
  bool is_shell = false;  // of system or popen
  int64_t time_ns = 0;
  ProcessId pid_namespace = kNone;  // if not ours, the first process known to be in it
};

// One program image in one process. Times are CLOCK_MONOTONIC.
struct CapturedProcess {
  RegionReader* region = nullptr;
  uint32_t number = 0;  // within the region
  pid_t pid = 0;        // as the process sees it
  pid_t outer_pid = 0;  // as we see it; 0 if unknown
  pid_t proc_id = 0;    // a live thread's id, since /proc shows nothing under one that has ended; or 0
  uid_t uid = 0;
  uint64_t region_inode = 0;

  ProcessId id = kNone;  // until it has started
  ProcessId parent = kNone;
  std::string path;
  std::vector<std::string> arguments;
  std::string title;
  int64_t start_ns = 0;
  int64_t end_ns = 0;  // 0 until known
  Ending ending = Ending::none;
  std::optional<int32_t> wait_status;
  bool is_first = false;
  Origin origin;
  MemoryAccount memory;

  int64_t earlier_cpu_ns = 0;   // of the process's CPU clock, what earlier images used
  int64_t clock_cpu_ns = 0;     // the latest reading of that clock
  int64_t threads_cpu_ns = 0;   // what its threads' records add up to
  int64_t start_up_cpu_ns = 0;  // used before sampling began

  bool in_exec = false;  // it has called exec, and the call has not failed
  bool gone = false;     // it will write no more
  bool closed = false;   // and its threads are all known
  bool retired = false;  // and all that it wrote has been read
  std::optional<ProcessWatch> watch;
  std::unordered_set<CapturedThread*> threads;  // that have started and not ended
  ProcessCensus census;

  bool is_in_other_pid_namespace() const { return outer_pid != pid; }
  // The id that a thread of it has for itself, or 0.
  pid_t inner_tid_of(pid_t outer_tid) {
    if (!is_in_other_pid_namespace()) return outer_tid;
    const auto [entry, is_new] = census.inner_tids.try_emplace(outer_tid);
    if (is_new) entry->second = read_thread_status({outer_pid, outer_tid}).value_or(ThreadStatus{}).inner_tid;
    return entry->second;
  }
  Process describe(int64_t until_ns) const {
    return {outer_pid != 0 ? outer_pid : pid,
            parent,
            path,
            arguments,
            start_ns,
            std::max(start_ns, until_ns),
            title,
            ending,
            memory.use(),
            0,
            wait_status,
            is_first};
  }
  // True if it has changed.
  bool take_title();
  // True if its resident memory has changed notably.
  bool take_memory();
  void read_cpu_clock() {
    if (outer_pid != 0 && !in_exec && !gone)
      clock_cpu_ns = std::max(clock_cpu_ns, process_cpu_time_ns(outer_pid));
  }
  int64_t cpu_ns() const {
    return std::max(clock_cpu_ns - earlier_cpu_ns, threads_cpu_ns + census.strangers_cpu_ns);
  }
};

}  // namespace prof::capture
