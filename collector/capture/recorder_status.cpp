// What a Recorder tells of the recording as a whole, and how it ends.
#include <algorithm>

#include "collector/capture/recorder.h"
#include "collector/capture/system_clocks.h"

namespace prof {
namespace {

bool pid_is_running(pid_t pid) { return !ProcessWatch(pid).ended(); }

bool runs_unprofiled(const RecordedProcess& process) { return process.in_exec || process.gone; }

}  // namespace

void Recorder::expect_program(pid_t pid, std::string path, shared::Obstacle obstacle) {
  first_pid_ = pid;
  processes_.execs().expect({{.pid = pid, .obstacle = obstacle, .path = std::move(path)}, monotonic_now_ns()},
                            false);
}

void Recorder::finish() {
  processes_.measure_cpu_ns();
  take_census();
  finishing_ = true;
  drain();
  const int64_t now_ns = monotonic_now_ns();
  for (RecordedProcess* process : processes_.live()) {
    if (process->end_ns == 0) process->end_ns = now_ns;
    observer_.on_process_end(*process);
  }
}

void Recorder::stop_listening() {
  listener_.close();
  arrivals_.clear();
}

bool Recorder::has_processes(pid_t except_pid) {
  const auto is_other = [&](const RecordedProcess* process) {
    return !runs_unprofiled(*process) && (except_pid == 0 || process->outer_pid != except_pid);
  };
  const auto may_gain_process = [&](const std::unique_ptr<RegionReader>& region) {
    const std::optional<bool> in_use = region->region().in_use();
    if (!in_use || region->joined_pid() == except_pid) return in_use != false && region->expects_fork();
    return *in_use;
  };
  return !arrivals_.empty() || std::any_of(processes_.live().begin(), processes_.live().end(), is_other) ||
         std::any_of(regions_.begin(), regions_.end(), may_gain_process) ||
         processes_.execs().awaits_any(monotonic_now_ns(), pid_is_running);
}

std::vector<std::string> Recorder::running_programs() const {
  std::vector<std::string> paths;
  for (const RecordedProcess* process : processes_.live()) {
    if (!runs_unprofiled(*process)) paths.push_back(process->path);
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

void Recorder::signal_processes(int signal, pid_t except_pid) const {
  for (const auto& region : regions_) {
    for (const auto& thread : region->threads()) {
      const RecordedProcess& process = thread->process;
      // A pid is only the program's word until the thread has been located.
      if (thread->claim.tid != process.pid || process.outer_pid == except_pid || !process.watch) continue;
      if (locate_thread(thread->claim)) process.watch->send_signal(signal);
    }
  }
}

void Recorder::beat() const {
  const int64_t now_ns = monotonic_now_ns();
  for (const auto& region : regions_) {
    if (region->joined_pid() == first_pid_) region->region().beat(now_ns);
  }
}

void Recorder::announce_complete_file(std::string_view failure) const {
  for (const auto& region : regions_) {
    if (region->joined_pid() == first_pid_) region->region().announce_complete_file(failure);
  }
}

Losses Recorder::losses() const {
  Losses losses = losses_;
  for (const auto& region : regions_) region->add_losses(losses);
  losses.count("connections refused", listener_.refused());
  losses.count("processes with another version of libprof.so", listener_.of_other_version());
  return losses;
}

std::vector<UnrecordedProcess> Recorder::unrecorded_processes() {
  std::vector<UnrecordedProcess> processes = processes_.execs().running(pid_is_running);
  for (const auto& [pid, child] : reconciler_.children())
    processes.push_back({pid, child.place.thread, describe(child.cause)});
  return processes;
}

std::vector<Unprofiled> Recorder::unprofiled() {
  return processes_.execs().unprofiled(monotonic_now_ns(), pid_is_running);
}

}  // namespace prof
