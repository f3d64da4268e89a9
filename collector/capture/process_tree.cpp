#include "collector/capture/process_tree.h"

#include <sys/epoll.h>

#include <array>

#include "collector/base/clock.h"
#include "collector/base/error.h"
#include "collector/capture/region_reader.h"

namespace prof::capture {
namespace {

// A process that cannot be watched is taken for dead this long after it began to exit or to exec.
constexpr int64_t kUnwatchedExitNs = 5 * kSecondNs;

// The first process of a pid namespace is 1, and one that enters a namespace has no parent there.
bool shares_our_pid_namespace(const CapturedProcess& fork, pid_t parent_pid, const CapturedProcess* parent) {
  return parent != nullptr && !parent->is_in_other_pid_namespace() && fork.pid > 1 && parent_pid != 0;
}

Origin origin_of(const CapturedProcess& process, const CapturedProcess* parent) {
  Origin origin{.parent = process.parent, .time_ns = process.start_ns};
  if (!process.is_in_other_pid_namespace()) return origin;
  const bool inherits = process.pid != 1 && parent != nullptr && parent->is_in_other_pid_namespace();
  origin.pid_namespace = inherits ? parent->origin.pid_namespace : process.id;
  return origin;
}

// As system and popen start it.
bool is_shell_command(const std::vector<std::string>& arguments) {
  return arguments.size() > 2 && arguments[0] == "sh" && arguments[1] == "-c";
}

}  // namespace

ProcessTree::ProcessTree() : deaths_(epoll_create1(EPOLL_CLOEXEC)) {
  if (!deaths_) throw system_error("cannot watch processes");
}

ProcessId ProcessTree::new_id() {
  return ids_.next([this] {
    IdCounter::Ids ids;
    for (const CapturedProcess* live : live_) ids.insert({live->id, live->parent});
    return ids;
  });
}

void ProcessTree::start(CapturedThread& thread, int64_t time_ns, StartAnnounced started,
                        const CapturedProcess* forked_from) {
  CapturedProcess& process = thread.process;
  process.id = new_id();
  process.start_ns = time_ns;
  if (process.number == 0) {
    process.path = std::move(started.path);
    process.arguments = std::move(started.arguments);
    continue_from_exec(process, thread.start_cpu_ns, started.parent_pid);
  } else {
    process.start_up_cpu_ns = thread.start_cpu_ns;
    if (process.outer_pid == 0 && shares_our_pid_namespace(process, started.parent_pid, forked_from))
      process.outer_pid = process.pid;
    execs_.reuse(process.outer_pid);
    if (forked_from != nullptr) {
      process.parent = forked_from->id;
      process.path = forked_from->path;
      process.arguments = forked_from->arguments;
    }
    process.origin = origin_of(process, forked_from);
  }
  if (process.id != 0 && !live_by_outer_pid_.contains(process.outer_pid)) has_had_children_ = true;
  process.threads_cpu_ns = process.start_up_cpu_ns;
  process.proc_id = process.outer_pid;
  if (process.outer_pid != 0) live_by_outer_pid_[process.outer_pid] = &process;
  live_.insert(&process);
  new_.push_back(&process);
}

void ProcessTree::continue_from_exec(CapturedProcess& process, int64_t thread_cpu_ns, pid_t parent_pid) {
  const std::optional<ExpectedExec> expected =
      execs_.join({process.outer_pid, process.path, process.start_ns,
                   process.is_in_other_pid_namespace() ? process.pid : 0, parent_pid == 0});
  const auto replaced = live_by_outer_pid_.find(process.outer_pid);
  if (replaced != live_by_outer_pid_.end()) {
    CapturedProcess& earlier = *replaced->second;
    earlier.gone = true;
    if (earlier.end_ns == 0) earlier.end_ns = process.start_ns;
    earlier.ending = Ending::replaced;
    earlier.wait_status.reset();
    process.parent = earlier.id;
    process.memory.before_exec = earlier.memory.latest;
    greatest_replaced_bytes_ = std::max(greatest_replaced_bytes_, earlier.memory.latest.peak_resident_bytes);
    process.earlier_cpu_ns = add_cpu_time(earlier.earlier_cpu_ns, earlier.cpu_ns());
  }
  if (expected) {
    // The same inner pid may have been announced in several namespaces.
    const ProcessId seen = expected->in_other_pid_namespace ? find_parent(process, parent_pid) : kNone;
    process.parent = seen != kNone ? seen : expected->caller;
    process.earlier_cpu_ns = std::max(process.earlier_cpu_ns, expected->exec.process_cpu_ns);
    // The time of an unprofiled program in between, or of an exec whose clock was not read, is not start-up.
    const bool measured = expected->exec.thread_cpu_ns != 0 || replaced == live_by_outer_pid_.end();
    if (expected->exec.obstacle == shared::Obstacle::none && measured) {
      process.start_up_cpu_ns = std::max<int64_t>(0, thread_cpu_ns - expected->exec.thread_cpu_ns);
    }
  } else if (replaced == live_by_outer_pid_.end()) {
    process.start_up_cpu_ns = thread_cpu_ns;
    process.parent = find_parent(process, parent_pid);
  }
  if (replaced != live_by_outer_pid_.end()) {
    process.origin = replaced->second->origin;
    return;
  }
  const auto parent = process.is_in_other_pid_namespace()
                          ? std::ranges::find(live_, process.parent, &CapturedProcess::id)
                          : live_.end();
  process.origin = origin_of(process, parent != live_.end() ? *parent : nullptr);
  process.origin.is_shell = !expected && is_shell_command(process.arguments);
}

ProcessId ProcessTree::find_parent(const CapturedProcess& process, pid_t parent_pid) const {
  if (process.is_in_other_pid_namespace()) {
    const std::optional<ThreadStat> stat = read_thread_stat({process.outer_pid, process.outer_pid});
    // It is gone, so only the pid that it gave is left, which several namespaces may have.
    const auto has_pid = [&](const CapturedProcess* other) {
      return other->is_in_other_pid_namespace() && other->pid == parent_pid && !other->in_exec;
    };
    if (!stat)
      return std::ranges::count_if(live_, has_pid) == 1 ? (*std::ranges::find_if(live_, has_pid))->id : kNone;
    parent_pid = stat->parent_pid;
  }
  const auto parent = live_by_outer_pid_.find(parent_pid);
  return parent != live_by_outer_pid_.end() ? parent->second->id : kNone;
}

void ProcessTree::note_exec(CapturedThread& thread, int64_t time_ns, ExecAttempted exec) {
  CapturedProcess& process = thread.process;
  const bool spawned = exec.pid != process.pid;
  has_had_children_ = has_had_children_ || spawned;
  if (!spawned) {
    note_exit(thread, time_ns, {exec.process_cpu_ns, exec.thread_cpu_ns, exec.memory});
    process.in_exec = true;
    process.ending = Ending::replaced;
  }
  const bool knows_outer_pid = spawned ? !process.is_in_other_pid_namespace() : process.outer_pid != 0;
  if (knows_outer_pid && !spawned) exec.pid = process.outer_pid;
  thread.replaces_process = !spawned;
  thread.exec_key = execs_.expect({std::move(exec), time_ns, process.id, !knows_outer_pid}, spawned);
}

void ProcessTree::note_failed_exec(CapturedThread& thread) {
  if (std::exchange(thread.replaces_process, false)) {
    thread.process.in_exec = false;
    thread.process.end_ns = 0;
    thread.process.ending = Ending::none;
    if (!thread.ending) thread.end_cpu_ns = 0;
  }
  execs_.withdraw(std::exchange(thread.exec_key, 0));
}

void ProcessTree::note_exit(CapturedThread& thread, int64_t time_ns, const ExitAnnounced& ended) {
  thread.process.end_ns = time_ns;
  thread.process.ending = Ending::exited;
  thread.process.wait_status = ended.wait_status;
  thread.process.memory.note(ended.memory);
  if (ended.process_cpu_ns != 0) thread.process.clock_cpu_ns = ended.process_cpu_ns;
  thread.end_cpu_ns = std::max(thread.end_cpu_ns, ended.thread_cpu_ns);
}

void ProcessTree::note_reaped(CapturedProcess& process, const Reaped& reaped) const {
  // wait4's counts include those of children, and its peak that of earlier images, the first being a fork of
  // ours.
  if (has_had_children_) return;
  rusage own{};
  getrusage(RUSAGE_SELF, &own);
  shared::MemoryCounts counts = shared::memory_counts_of(reaped.usage);
  if (counts.peak_resident_bytes <=
      std::max(shared::memory_counts_of(own).peak_resident_bytes, greatest_replaced_bytes_))
    counts.peak_resident_bytes = 0;
  process.memory.note(counts);
}

void ProcessTree::find_dead(int64_t now_ns) {
  watch_new_processes();
  std::array<epoll_event, 256> deaths;
  for (size_t count = deaths.size(); count == deaths.size();) {
    count = static_cast<size_t>(std::max(0, epoll_wait(deaths_.get(), deaths.data(), deaths.size(), 0)));
    for (size_t i = 0; i < count; ++i) static_cast<CapturedProcess*>(deaths[i].data.ptr)->gone = true;
  }
  for (CapturedProcess* process : without_pidfd_) {
    const bool left_long_ago = process->end_ns != 0 && now_ns - process->end_ns > kUnwatchedExitNs;
    if (left_long_ago || (process->watch && process->watch->ended()) ||
        process->region->region().in_use() == false) {
      process->gone = true;
    }
  }
}

// A pidfd is opened one drain after the process starts, by when most forks have called exec and need none.
void ProcessTree::watch_new_processes() {
  for (CapturedProcess* process : std::exchange(new_, {})) {
    if (process->gone) continue;
    if (process->outer_pid != 0) process->watch.emplace(process->outer_pid);
    epoll_event death{EPOLLIN | EPOLLONESHOT, {.ptr = process}};
    if (!process->watch || !process->watch->pidfd() ||
        epoll_ctl(deaths_.get(), EPOLL_CTL_ADD, process->watch->pidfd().get(), &death) != 0) {
      without_pidfd_.insert(process);
    }
  }
}

void ProcessTree::retire(CapturedProcess& process) {
  process.retired = true;
  retired_cpu_ns_ = add_cpu_time(retired_cpu_ns_, process.cpu_ns());
  if (process.watch && process.watch->pidfd()) {
    epoll_ctl(deaths_.get(), EPOLL_CTL_DEL, process.watch->pidfd().get(), nullptr);
  }
  process.watch.reset();
  live_.erase(&process);
  without_pidfd_.erase(&process);
  std::erase(new_, &process);
  const auto entry = live_by_outer_pid_.find(process.outer_pid);
  if (entry != live_by_outer_pid_.end() && entry->second == &process) live_by_outer_pid_.erase(entry);
}

int64_t ProcessTree::measure_cpu_ns() {
  int64_t total_ns = add_cpu_time(retired_cpu_ns_, execs_.measure_cpu_ns());
  for (CapturedProcess* process : live_) {
    process->read_cpu_clock();
    total_ns = add_cpu_time(total_ns, process->cpu_ns());
  }
  return total_ns;
}

}  // namespace prof::capture
