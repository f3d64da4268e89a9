#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "collector/capture/record_parser.h"
#include "collector/profile/profile.h"

namespace prof::capture {

struct ExpectedExec {
  ExecAttempted exec;
  int64_t time_ns = 0;
  ProcessId caller = kNone;
  bool in_other_pid_namespace = false;  // so exec.pid is not one of ours, and need not be unique
};

// A program image that has joined.
struct JoinedImage {
  pid_t pid = 0;  // in our pid namespace
  std::string path;
  int64_t time_ns = 0;
  pid_t inner_pid = 0;            // if it is in another
  bool has_outer_parent = false;  // its parent is outside that one
};

struct UnprofiledProcess {
  pid_t pid = 0;
  std::string name;
  std::string reason;
};

// Matches the programs that were started with those that joined. The rest ran unprofiled.
class ExecTracker {
 public:
  using IsRunning = std::function<bool(pid_t)>;

  // Returns a key for `withdraw`. A spawn may be announced after its program has joined.
  int64_t expect(ExpectedExec expected, bool spawned);
  // The exec failed.
  void withdraw(int64_t key);

  // A new image has joined. Returns the exec that led to it, if one was announced.
  std::optional<ExpectedExec> join(const JoinedImage& image);
  // A fork has this pid, so whatever had it before has ended.
  void reuse(pid_t pid);

  bool expects(pid_t pid) const { return pending_.contains(pid); }
  // The program that was started under a pid of ours and has not joined, or null.
  const ExpectedExec* find(pid_t pid) const {
    const auto found = pending_.find(pid);
    return found != pending_.end() ? &found->second : nullptr;
  }
  // Those that were started, have not joined, and still run.
  std::vector<UnprofiledProcess> running(const IsRunning& is_running) const;

  // Whether a program that was just started may yet join.
  bool awaits_any(int64_t now_ns, const IsRunning& is_running) const;
  // Leaves out the programs that may yet join.
  std::vector<Unprofiled> unprofiled(int64_t now_ns, const IsRunning& is_running) const;
  // Those of them that still run.
  std::vector<Unprofiled> still_running(int64_t now_ns, const IsRunning& is_running) const;

  // Forgets old joins, and keeps only the count of the programs that have ended without joining.
  void forget_old(int64_t now_ns, const IsRunning& is_running);
  size_t pending_count() const { return pending_.size(); }

  // Reads the clocks of the programs that cannot join, and gives the CPU time of all such so far. It lacks
  // what each used after the last reading, but nothing else counts one that its parent never waits for.
  int64_t measure_cpu_ns();

 private:
  struct Join {
    std::string path;
    int64_t time_ns = 0;
  };
  struct Followed {
    int64_t at_exec_ns = 0;
    int64_t latest_ns = 0;

    int64_t used_ns() const { return latest_ns - at_exec_ns; }
  };
  using Counts = std::map<std::pair<std::string, shared::Obstacle>, uint64_t>;

  int64_t key_for(const JoinedImage& image) const;
  void give_up(int64_t key);
  static void count_unprofiled(const ExecAttempted& exec, Counts& counts);

  // By pid; by the inner pid and the caller in another namespace; by a negative number where there is no pid.
  std::map<int64_t, ExpectedExec> pending_;
  std::unordered_map<int64_t, Join> recent_joins_;
  Counts unprofiled_;
  std::map<pid_t, Followed> followed_;
  int64_t unfollowed_cpu_ns_ = 0;
  int64_t last_anonymous_key_ = 0;
};

}  // namespace prof::capture
