#pragma once

#include <cstdint>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "collector/base/descriptor.h"
#include "collector/base/id_counter.h"
#include "collector/capture/captured_thread.h"
#include "collector/capture/exec_tracker.h"

namespace prof::capture {

// What wait4 gave.
struct Reaped {
  int status = 0;
  rusage usage{};
};

// Follows processes through fork, exec and exit, and keeps their parents, deaths and CPU time.
class ProcessTree {
 public:
  ProcessTree();

  // Starts the process of its first thread.
  void start(CapturedThread& thread, int64_t time_ns, StartAnnounced started,
             const CapturedProcess* forked_from);
  void note_exec(CapturedThread& thread, int64_t time_ns, ExecAttempted exec);
  void note_failed_exec(CapturedThread& thread);
  static void note_exit(CapturedThread& thread, int64_t time_ns, const ExitAnnounced& ended);
  // For the first process, if it has ended without a word.
  void note_reaped(CapturedProcess& process, const Reaped& reaped) const;

  ProcessId new_id();

  // Sets `gone` on the processes that have died.
  void find_dead(int64_t now_ns);
  // The process's records have all been read.
  void retire(CapturedProcess& process);

  // Readable when a process has died.
  const Descriptor& deaths() const { return deaths_; }
  const std::unordered_set<CapturedProcess*>& live() const { return live_; }
  // Whether a pid of our namespace is recorded, or has been announced.
  bool knows(pid_t pid) const { return live_by_outer_pid_.contains(pid) || execs_.expects(pid); }
  ExecTracker& execs() { return execs_; }
  const ExecTracker& execs() const { return execs_; }

  // Of all processes so far, by the kernel's clocks.
  int64_t measure_cpu_ns();

 private:
  void continue_from_exec(CapturedProcess& process, int64_t thread_cpu_ns, pid_t parent_pid);
  ProcessId find_parent(const CapturedProcess& process, pid_t parent_pid) const;
  void watch_new_processes();

  ExecTracker execs_;
  Descriptor deaths_;  // an epoll of pidfds
  std::unordered_set<CapturedProcess*> live_;
  std::unordered_set<CapturedProcess*> without_pidfd_;
  std::vector<CapturedProcess*> new_;
  std::unordered_map<pid_t, CapturedProcess*> live_by_outer_pid_;
  IdCounter ids_;
  int64_t retired_cpu_ns_ = 0;
  uint64_t greatest_replaced_bytes_ = 0;  // of the peaks of images that called exec
  bool has_had_children_ = false;
};

}  // namespace prof::capture
