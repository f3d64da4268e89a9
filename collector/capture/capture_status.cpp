// What a Capture tells of the recording as a whole, and what it tells the processes.
#include <fmt/format.h>

#include <algorithm>

#include "collector/base/proc.h"
#include "collector/base/text.h"
#include "collector/capture/capture.h"

namespace prof::capture {
namespace {

bool pid_is_running(pid_t pid) { return !ProcessWatch(pid).ended(); }

bool runs_unprofiled(const CapturedProcess& process) { return process.in_exec || process.gone; }

std::string cause_of(const HeapUnseen& unseen) {
  const std::string_view module = base_name(unseen.module);
  switch (unseen.obstacle) {
    case shared::HeapObstacle::in_executable:
      return "it has an allocator inside its executable; link that as a shared library, or use libc's";
    case shared::HeapObstacle::loaded_earlier:
      return fmt::format("its allocator, {}, was loaded first; put libprof-heap.so first in LD_PRELOAD",
                         module);
    case shared::HeapObstacle::sanitizer:
      return "its allocator is a sanitizer's; build it without that";
    case shared::HeapObstacle::sealed:
      return fmt::format("a security policy keeps prof from wrapping the functions of {}", module);
    case shared::HeapObstacle::none:
    case shared::HeapObstacle::no_memory:
      break;
  }
  return "there was no memory for the table of its blocks";
}

}  // namespace

void Capture::note_unseen_heap(const CapturedProcess& process, const HeapUnseen& unseen) {
  constexpr size_t kMostWarnings = 10;
  losses_.count(kUnseenHeapCounter);
  if (unseen_heaps_.size() < kMostWarnings)
    unseen_heaps_.insert(
        fmt::format("the heap of {} is missing: {}", base_name(process.path), cause_of(unseen)));
}

void Capture::stop_listening() {
  listener_.close();
  arrivals_.clear();
}

std::vector<const CapturedThread*> Capture::threads() const {
  std::vector<const CapturedThread*> started;
  for (const auto& region : regions_) {
    for (const auto& thread : region->threads()) {
      if (thread->id != kNone) started.push_back(thread.get());
    }
  }
  return started;
}

std::unordered_set<ProcessId> Capture::possible_fork_parents() const {
  const auto is_starting = [](const auto& entry) { return entry.second.id == kNone; };
  std::unordered_set<ProcessId> parents;
  for (const auto& region : regions_) {
    if (!region->expects_fork() && std::ranges::none_of(region->processes(), is_starting)) continue;
    for (const auto& [number, process] : region->processes()) parents.insert(process.id);
  }
  return parents;
}

bool Capture::has_processes(pid_t except_pid) const {
  const auto is_other = [&](const CapturedProcess* process) {
    return !runs_unprofiled(*process) && (except_pid == 0 || process->outer_pid != except_pid);
  };
  const auto may_gain_process = [&](const std::unique_ptr<RegionReader>& region) {
    const std::optional<bool> in_use = region->region().in_use();
    if (!in_use || region->joined_pid() == except_pid) return in_use != false && region->expects_fork();
    return *in_use;
  };
  return !arrivals_.empty() || std::any_of(tree_.live().begin(), tree_.live().end(), is_other) ||
         std::any_of(regions_.begin(), regions_.end(), may_gain_process) ||
         tree_.execs().awaits_any(monotonic_now_ns(), pid_is_running);
}

std::vector<std::string> Capture::running_programs() const {
  std::vector<std::string> paths;
  for (const CapturedProcess* process : tree_.live()) {
    if (!runs_unprofiled(*process)) paths.push_back(process->path);
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

void Capture::signal_processes(int signal, pid_t except_pid) const {
  // Without threads(), whose list may be large: a timeout should work when memory is short.
  for (const auto& region : regions_) {
    for (const auto& thread : region->threads()) {
      const CapturedProcess& process = thread->process;
      // The program may have written any pid, so signal only a process whose main thread can be located.
      if (thread->claim.tid != process.pid || process.outer_pid == except_pid || !process.watch) continue;
      if (locate_thread(thread->claim)) process.watch->send_signal(signal);
    }
  }
}

void Capture::beat() const {
  const int64_t now_ns = monotonic_now_ns();
  for (const auto& region : regions_) {
    if (region->joined_pid() == first_pid_) region->region().beat(now_ns);
  }
}

void Capture::announce_complete_file(std::string_view failure) const {
  for (const auto& region : regions_) {
    if (region->joined_pid() == first_pid_) region->region().announce_complete_file(failure);
  }
}

std::vector<UnprofiledProcess> Capture::running_unprofiled() const {
  std::vector<UnprofiledProcess> processes = tree_.execs().running(pid_is_running);
  for (const auto& [pid, child] : reconciler_.children())
    processes.push_back({pid, child.place.thread, describe(child.cause)});
  return processes;
}

std::vector<Unprofiled> Capture::running_unprofiled_programs() const {
  return tree_.execs().still_running(monotonic_now_ns(), pid_is_running);
}

uint64_t Capture::count_measured_exits() const {
  const bool all_profiled = reconciler_.children_cpu_ns() == 0 &&
                            tree_.execs().unprofiled(monotonic_now_ns(), pid_is_running).empty();
  return all_profiled && !had_abrupt_exit_ ? announced_exits_ : 0;
}

void Capture::add_to(Summary& summary) {
  Losses losses = losses_;
  for (const auto& region : regions_) region->add_losses(losses);
  losses.count("connections refused", listener_.refused());
  losses.count("processes with another version of libprof.so", listener_.of_other_version());
  losses.count("milliseconds of CPU time while paused",
               static_cast<uint64_t>(paused_cpu_ns_ / kMillisecondNs));
  summary.lost.merge(losses.samples);
  summary.counters.merge(losses.others);
  summary.clock = clocks_.name();
  // A short program may have joined and ended since the drain, and a segment cannot take the charge back.
  summary.unprofiled = tree_.execs().unprofiled(monotonic_now_ns(), [this](pid_t pid) {
    if (pid_is_running(pid)) return true;
    if (!last_drain_) receive_messages();
    return std::ranges::count(arrivals_, pid, &Delivery::pid) != 0;
  });
  if (std::string line = warn_of_interrupting_timers(); !line.empty())
    summary.warnings.push_back(std::move(line));
  std::ranges::copy(unseen_heaps_, std::back_inserter(summary.warnings));
  if (!proc_has_our_pids()) {
    summary.warnings.emplace_back(
        "/proc is not mounted for this pid namespace, so the task clock, waiting time and some names are "
        "missing");
  }
  if (listener_.overflows() != 0)
    summary.warnings.emplace_back(
        "the collector was stopped or fell behind, and programs that started meanwhile could not join");
  if (const std::string refusal = clocks_.refusal(); !refusal.empty())
    summary.warnings.push_back("sampled with the CPU timer alone: " + refusal);
}

}  // namespace prof::capture
