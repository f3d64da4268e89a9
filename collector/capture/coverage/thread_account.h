#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>

#include "collector/capture/coverage/unsampled_time.h"

namespace prof::capture {

// Where a recorded thread's CPU time has gone, beside what its slot says.
struct ThreadAccount {
  int64_t sampled_ns = 0;
  int64_t paused_ns = 0;     // by prof_pause, or because the recording was idle
  int64_t woken_cpu_ns = 0;  // its CPU clock when the recording last stopped being idle
  int64_t last_record_cpu_ns = 0;

  // From /proc, for a thread that had run for a while without a signal.
  struct Silence {
    int64_t accounted_cpu_ns = -1;  // the slot's at that time; the rest is valid until that changes
    int64_t cpu_ns = 0;
    int64_t first_user_ns = 0;
    shared::Gap cause = shared::Gap::none;
  } silence;
};

// A thread or a child process that the kernel knows of and that has no slot.
struct Stranger {
  shared::Gap cause = shared::Gap::foreign_thread;
  UnsampledTime::Place place;
  int64_t cpu_ns = 0;
};

// What the kernel last listed for a process. Keys are ids in our pid namespace.
struct ProcessCensus {
  std::map<pid_t, Stranger> threads;
  std::map<pid_t, pid_t> inner_tids;  // in another pid namespace
  std::map<pid_t, int64_t> departed;  // threads that left their slots, by inner tid, with their CPU time
  int64_t strangers_cpu_ns = 0;       // of the threads, past and present
  int64_t unexplained_ns = 0;         // at the last census
  int64_t next_ns = 0;
  bool following = false;  // time was going missing at the last census
};

}  // namespace prof::capture
