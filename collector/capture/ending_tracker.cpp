#include "collector/capture/ending_tracker.h"

#include <sys/wait.h>

#include <algorithm>

#include "collector/base/signal_names.h"

namespace prof::capture {
namespace {

// How long a status and its process wait for each other. A child that is reaped later than this was a zombie
// when we looked, and /proc told.
constexpr int64_t kStatusPatienceNs = 2 * kSecondNs;
// Bounds the memory and the time that a program can make us use.
constexpr size_t kMaxUnmatched = 4096;

void set_wait_status(Process& row, int32_t status) {
  row.wait_status = status;
  row.ending = WIFSIGNALED(status) ? Ending::killed : Ending::exited;
}

}  // namespace

void EndingTracker::note(const StatusReport& report) {
  const size_t most = WIFSIGNALED(report.child.wait_status) ? 2 * kMaxUnmatched : kMaxUnmatched;
  if (reports_.size() < most || report.is_first) reports_.push_back(report);
}

void EndingTracker::remember(const CapturedProcess& process) {
  running_.erase(process.id);
  // The status belongs to the last image. A shell whose next program ran unprofiled is the clue to its pid.
  if (process.ending == Ending::replaced && !(process.origin.is_shell && execs_.expects(process.outer_pid)))
    return;
  if (ended_.size() >= kMaxUnmatched && process.wait_status && !process.is_first) return;
  if (ended_.size() >= 2 * kMaxUnmatched) ended_.erase(ended_.begin());
  Process row = process.describe(process.end_ns);
  const pid_t pid = row.pid;
  ended_.emplace(
      pid, Ended{process.id, std::move(row), process.origin, process.outer_pid, process.pid, drains_ns_[1]});
}

EndingTracker::Rows EndingTracker::revise(bool is_last_drain) {
  is_last_drain_ = is_last_drain;
  const auto is_old = [&](int64_t time_ns) { return drains_ns_[0] - time_ns > kStatusPatienceNs; };
  // A report is marked as used by a negative pid. Matching a shell may add one.
  for (size_t i = 0; i < reports_.size(); ++i) {  // NOLINT(modernize-loop-convert)
    const StatusReport report = reports_[i];
    const bool used = report.child.pid != 0 ? match_pid(report) : is_ripe(report) && match_shell(report);
    if (used || is_old(report.time_ns)) reports_[i].child.pid = -1;
  }
  std::erase_if(reports_, [](const StatusReport& report) { return report.child.pid < 0; });
  for (auto& [pid, ended] : ended_) {
    if (ended.origin.is_shell && running_.contains(ended.origin.parent)) ended.remembered_ns = drains_ns_[1];
  }
  std::erase_if(ended_, [&](const auto& entry) { return is_old(entry.second.remembered_ns); });
  return std::exchange(revised_, {});
}

// Of the processes that have had the pid, the last before the report.
EndingTracker::Entries::iterator EndingTracker::find(const StatusReport& report) {
  const pid_t pid = report.child.pid;
  const bool is_inner = report.pid_namespace != kNone;
  auto [entry, end] = is_inner ? std::pair(ended_.begin(), ended_.end()) : ended_.equal_range(pid);
  auto found = ended_.end();
  for (; entry != end; ++entry) {
    const Ended& ended = entry->second;
    const bool has_pid = is_inner
                             ? ended.inner_pid == pid && ended.origin.pid_namespace == report.pid_namespace
                             : ended.outer_pid == pid;
    if (has_pid && ended.row.ending != Ending::replaced && ended.row.start_ns <= report.time_ns)
      found = entry;
  }
  return found;
}

bool EndingTracker::match_pid(const StatusReport& report) {
  const bool ripe = is_ripe(report);
  const ExpectedExec* program = report.pid_namespace != kNone ? nullptr : execs_.find(report.child.pid);
  if (program != nullptr && program->time_ns <= report.time_ns) {
    if (ripe) add_unprofiled(report, *program);
    return ripe;
  }
  const auto entry = find(report);
  if (entry == ended_.end()) return ripe;
  settle(entry->second, report.child.wait_status);
  // A shell stays, for the report of system or pclose to find.
  if (report.parent != kNone || !entry->second.origin.is_shell) ended_.erase(entry);
  return true;
}

// Such a report has no pid. It goes to a shell of that parent that is known to have ended so, or else to one
// whose end is unknown, if every such shell has a report with this status.
bool EndingTracker::match_shell(const StatusReport& report) {
  const int32_t status = report.child.wait_status;
  std::vector<Entries::iterator> unknown;
  std::vector<Entries::iterator> exited;
  for (auto entry = ended_.begin(); entry != ended_.end(); ++entry) {
    const auto& [id, row, origin, outer_pid, inner_pid, remembered_ns] = entry->second;
    if (!origin.is_shell || origin.parent != report.parent || origin.time_ns > report.time_ns) continue;
    if (row.wait_status == status) {
      ended_.erase(entry);
      return true;
    }
    if (!row.wait_status && row.ending != Ending::none) unknown.push_back(entry);
    if (row.wait_status && row.ending == Ending::exited) exited.push_back(entry);
  }
  // It died after it had called exit.
  if (unknown.empty() && exited.size() == 1 && WIFSIGNALED(status)) unknown = exited;
  if (unknown.empty()) return true;
  size_t alike = 0;
  int64_t latest_ns = 0;
  for (const StatusReport& other : reports_) {
    if (other.child.pid != 0 || other.parent != report.parent || other.child.wait_status != status ||
        !is_ripe(other))
      continue;
    latest_ns = std::max(latest_ns, other.time_ns);
    if (++alike == unknown.size()) break;
  }
  if (alike < unknown.size()) return false;
  Ended& shell = unknown.front()->second;
  if (shell.row.ending == Ending::replaced) {
    reports_.push_back({{shell.outer_pid, status}, latest_ns});
  } else {
    settle(shell, status);
  }
  ended_.erase(unknown.front());
  return true;
}

void EndingTracker::settle(Ended& ended, int32_t status) {
  if (ended.row.wait_status == status) return;
  set_wait_status(ended.row, status);
  revised_.emplace_back(ended.id, ended.row);
}

void EndingTracker::add_unprofiled(const StatusReport& report, const ExpectedExec& program) {
  const int32_t status = report.child.wait_status;
  if (report.is_first ? status == 0 : !WIFSIGNALED(status) || !is_crash_signal(WTERMSIG(status))) return;
  Process row{report.child.pid,    program.caller,  program.exec.path,
              {program.exec.path}, program.time_ns, report.time_ns};
  row.is_first = report.is_first;
  set_wait_status(row, status);
  revised_.emplace_back(new_id_(), std::move(row));
  execs_.reuse(report.child.pid);
}

}  // namespace prof::capture
