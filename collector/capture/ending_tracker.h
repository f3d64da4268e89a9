#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "collector/capture/captured_process.h"
#include "collector/capture/exec_tracker.h"

namespace prof::capture {

// A wait status that a parent or the kernel has given.
struct StatusReport {
  ChildEnded child;
  int64_t time_ns = 0;
  ProcessId parent = kNone;         // kNone for the kernel
  ProcessId pid_namespace = kNone;  // the parent's, as in Origin
  bool is_first = false;            // it is known to be of the first process
};

// Matches wait statuses with the processes that have ended. Either may be read first. A status overrules the
// code that the process gave to exit, since it may have died after that call.
class EndingTracker {
 public:
  using Rows = std::vector<std::pair<ProcessId, Process>>;

  EndingTracker(ExecTracker& execs, std::function<ProcessId()> new_id)
      : execs_(execs), new_id_(std::move(new_id)) {}

  // Before the drain looks for deaths and arrivals.
  void begin_drain(int64_t now_ns) { drains_ns_ = {drains_ns_[1], now_ns}; }
  void note_start(ProcessId process) { running_.insert(process); }
  void note(const StatusReport& report);
  // For an image whose records have all been read.
  void remember(const CapturedProcess& process);
  // The rows that have changed, and new ones for programs that ran unprofiled and crashed.
  Rows revise(bool is_last_drain);

 private:
  struct Ended {
    ProcessId id = kNone;
    Process row;
    Origin origin;
    pid_t outer_pid = 0;
    pid_t inner_pid = 0;
    int64_t remembered_ns = 0;
  };
  using Entries = std::multimap<pid_t, Ended>;  // by the pid of the row

  // Whether its process has been seen to start and to end, if it ever will be. That takes two drains.
  bool is_ripe(const StatusReport& report) const { return is_last_drain_ || report.time_ns < drains_ns_[0]; }
  // Each is true if the report has been used up.
  bool match_pid(const StatusReport& report);
  bool match_shell(const StatusReport& report);

  Entries::iterator find(const StatusReport& report);
  void settle(Ended& ended, int32_t status);
  void add_unprofiled(const StatusReport& report, const ExpectedExec& program);

  ExecTracker& execs_;
  std::function<ProcessId()> new_id_;
  std::array<int64_t, 2> drains_ns_{};  // when the last two began
  bool is_last_drain_ = false;
  std::vector<StatusReport> reports_;
  Entries ended_;
  std::unordered_set<ProcessId> running_;  // these may yet call pclose, however long ago the shell ended
  Rows revised_;
};

}  // namespace prof::capture
