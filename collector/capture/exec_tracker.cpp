#include "collector/capture/exec_tracker.h"

#include <algorithm>

#include "collector/base/clock.h"
#include "collector/base/text.h"
#include "preload/shared/program_file.h"

namespace prof::capture {
namespace {

using shared::Obstacle;

// Loading the largest programs takes a second or two. One that has not joined after this counts as
// unprofiled.
constexpr int64_t kJoinPatienceNs = 5 * kSecondNs;
// For a pid of another namespace, where we cannot tell whether it still runs.
constexpr int64_t kBlindPatienceNs = kSecondNs;
// An exec and a join further apart than this are taken for two processes that had the same pid.
constexpr int64_t kSameProcessNs = 30 * kSecondNs;
// These bound the memory that a program can make us use.
constexpr size_t kMaxPendingExecs = 16'384;
constexpr size_t kMaxUnprofiledPrograms = 1000;
constexpr size_t kMaxFollowedPrograms = 1024;

// Above any pid. The low half is free for the caller.
int64_t inner_key(pid_t inner_pid) { return int64_t{inner_pid} << 32; }

// False if `exec` started an unprofiled program, which went on to exec the one that joined.
bool is_the_program_that_joined(const ExecAttempted& exec, const std::string& joined_path) {
  const std::string_view name = base_name(exec.path);
  const bool loader =
      exec.obstacle == Obstacle::statically_linked && (name.starts_with("ld-") || name == "ld.so");
  return exec.obstacle == Obstacle::none || loader || name == base_name(joined_path);
}

bool may_yet_join(const ExpectedExec& expected, int64_t now_ns, const ExecTracker::IsRunning& is_running) {
  if (expected.exec.obstacle != Obstacle::none) return false;
  const int64_t waited_ns = now_ns - expected.time_ns;
  if (expected.in_other_pid_namespace) return waited_ns < kBlindPatienceNs;
  return waited_ns < kJoinPatienceNs && is_running(expected.exec.pid);
}

}  // namespace

int64_t ExecTracker::expect(ExpectedExec expected, bool spawned) {
  const pid_t pid = expected.exec.pid;
  if (pid == 0 && expected.exec.obstacle == Obstacle::none) return 0;
  const bool inner = expected.in_other_pid_namespace;
  const auto joined = recent_joins_.find(inner ? inner_key(pid) : pid);
  // Each new pid namespace gives out the same pids again.
  if (spawned && joined != recent_joins_.end() && (!inner || joined->second.time_ns >= expected.time_ns)) {
    if (!is_the_program_that_joined(expected.exec, joined->second.path)) {
      count_unprofiled(expected.exec, unprofiled_);
    }
    return 0;
  }
  const int64_t key = pid == 0 ? --last_anonymous_key_ : inner ? inner_key(pid) + expected.caller : pid;
  inner ? give_up(key) : reuse(pid);
  if (pending_.size() >= kMaxPendingExecs) {
    count_unprofiled(pending_.begin()->second.exec, unprofiled_);
    pending_.erase(pending_.begin());
  }
  if (pid > 0 && expected.exec.obstacle != Obstacle::none && !inner &&
      followed_.size() < kMaxFollowedPrograms) {
    const int64_t cpu_ns = spawned ? 0 : expected.exec.process_cpu_ns;
    followed_[pid] = {cpu_ns, cpu_ns};
  }
  pending_[key] = std::move(expected);
  return key;
}

void ExecTracker::withdraw(int64_t key) {
  pending_.erase(key);
  if (std::in_range<pid_t>(key)) followed_.erase(static_cast<pid_t>(key));
}

int64_t ExecTracker::key_for(const JoinedImage& image) const {
  if (image.inner_pid <= 0 || pending_.contains(image.pid)) return image.pid;
  const int64_t first = inner_key(image.inner_pid);
  for (auto entry = pending_.lower_bound(first); entry != pending_.upper_bound(first + UINT32_MAX); ++entry) {
    if (is_the_program_that_joined(entry->second.exec, image.path)) return entry->first;
  }
  // A child of vfork gives its own pid, which its parent takes for one of ours.
  const auto vforked = pending_.find(image.inner_pid);
  return image.has_outer_parent && vforked != pending_.end() && vforked->second.exec.process_cpu_ns == 0
             ? image.inner_pid
             : image.pid;
}

std::optional<ExpectedExec> ExecTracker::join(const JoinedImage& image) {
  const std::string& path = image.path;
  const int64_t time_ns = image.time_ns;
  followed_.erase(image.pid);  // the process that joins takes over its clock
  recent_joins_[image.pid] = {path, time_ns};
  auto entry = pending_.extract(key_for(image));
  if (entry.empty() && image.inner_pid > 0) recent_joins_[inner_key(image.inner_pid)] = {path, time_ns};
  if (entry.empty()) return std::nullopt;
  ExpectedExec& expected = entry.mapped();
  if (is_the_program_that_joined(expected.exec, path)) {
    expected.exec.obstacle = Obstacle::none;
    return std::move(expected);
  }
  count_unprofiled(expected.exec, unprofiled_);
  if (time_ns - expected.time_ns > kSameProcessNs) return std::nullopt;
  return std::move(expected);
}

void ExecTracker::reuse(pid_t pid) {
  if (const auto entry = followed_.extract(pid)) unfollowed_cpu_ns_ += entry.mapped().used_ns();
  give_up(pid);
}

void ExecTracker::give_up(int64_t key) {
  if (const auto entry = pending_.extract(key)) count_unprofiled(entry.mapped().exec, unprofiled_);
}

bool ExecTracker::awaits_any(int64_t now_ns, const IsRunning& is_running) const {
  return std::any_of(pending_.begin(), pending_.end(),
                     [&](const auto& entry) { return may_yet_join(entry.second, now_ns, is_running); });
}

std::vector<Unprofiled> ExecTracker::unprofiled(int64_t now_ns, const IsRunning& is_running) const {
  Counts counts = unprofiled_;
  for (const auto& [key, expected] : pending_) {
    if (!may_yet_join(expected, now_ns, is_running)) count_unprofiled(expected.exec, counts);
  }
  std::vector<Unprofiled> programs;
  for (const auto& [program, count] : counts) {
    programs.push_back({program.first, shared::describe(program.second), count});
  }
  return programs;
}

std::vector<Unprofiled> ExecTracker::still_running(int64_t now_ns, const IsRunning& is_running) const {
  std::vector<Unprofiled> programs;
  for (const UnprofiledProcess& process : running(is_running)) {
    if (!may_yet_join(pending_.at(process.pid), now_ns, is_running))
      programs.push_back({process.name, process.reason});
  }
  return programs;
}

std::vector<UnprofiledProcess> ExecTracker::running(const IsRunning& is_running) const {
  std::vector<UnprofiledProcess> processes;
  for (const auto& [key, expected] : pending_) {
    const ExecAttempted& exec = expected.exec;
    if (key > 0 && !expected.in_other_pid_namespace && is_running(exec.pid))
      processes.push_back({exec.pid, exec.path, shared::describe(exec.obstacle)});
  }
  return processes;
}

void ExecTracker::forget_old(int64_t now_ns, const IsRunning& is_running) {
  std::erase_if(pending_, [&](const auto& entry) {
    const auto& [key, expected] = entry;
    if (now_ns - expected.time_ns <= kSameProcessNs) return false;
    if (key > 0 && !expected.in_other_pid_namespace && is_running(expected.exec.pid)) return false;
    count_unprofiled(expected.exec, unprofiled_);
    return true;
  });
  std::erase_if(recent_joins_,
                [&](const auto& entry) { return now_ns - entry.second.time_ns > kJoinPatienceNs; });
}

int64_t ExecTracker::measure_cpu_ns() {
  int64_t running_ns = 0;
  for (auto entry = followed_.begin(); entry != followed_.end();) {
    Followed& program = entry->second;
    const int64_t cpu_ns = process_cpu_time_ns(entry->first);
    const bool ended = cpu_ns == 0 || cpu_ns < program.latest_ns;
    if (!ended) program.latest_ns = cpu_ns;
    (ended ? unfollowed_cpu_ns_ : running_ns) += program.used_ns();
    entry = ended ? followed_.erase(entry) : std::next(entry);
  }
  return unfollowed_cpu_ns_ + running_ns;
}

void ExecTracker::count_unprofiled(const ExecAttempted& exec, Counts& counts) {
  if (counts.size() < kMaxUnprofiledPrograms || counts.contains({exec.path, exec.obstacle})) {
    ++counts[{exec.path, exec.obstacle}];
  } else {
    ++counts[{"other programs", Obstacle::none}];
  }
}

}  // namespace prof::capture
