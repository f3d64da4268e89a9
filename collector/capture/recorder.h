#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "collector/capture/coverage/reconciler.h"
#include "collector/capture/listener.h"
#include "collector/capture/observer.h"
#include "collector/capture/process_tree.h"
#include "collector/capture/region_reader.h"

namespace prof {

struct DrainActivity {
  uint64_t samples = 0;
  uint64_t events = 0;
  bool unsettled = false;  // something was seen that the next drain will complete
  bool drifting = false;   // see BoundedReader::is_drifting
};

struct ProcessEndings {
  uint64_t announced = 0;  // by exit or exec, with a last reading of the CPU clock
  uint64_t abrupt = 0;
};

// Admits processes, and reads their rings for an observer. It never waits, and trusts nothing that it reads.
class Recorder {
 public:
  Recorder(Listener listener, SamplingRate rate, bool task_clock, RecordingObserver& observer);

  // Tells of the first process, which no recorded process started.
  void expect_program(pid_t pid, std::string path, shared::Obstacle obstacle);

  DrainActivity drain();
  // Reads the events that the process's region has gained during this drain. The observer may call it.
  void catch_up(RecordedProcess& process);
  // Reads what is left, and ends every thread and process.
  void finish();
  void stop_listening();

  // Whether a recorded process runs, or one may yet join. Leaves out `except_pid`.
  bool has_processes(pid_t except_pid = 0);
  std::vector<std::string> running_programs() const;
  void signal_processes(int signal, pid_t except_pid) const;

  // The process that waits for a complete file, once a drain has read all that it wrote before; otherwise 0.
  pid_t exiting_pid() const { return exiting_pid_; }
  // Both are for that process.
  void beat() const;
  void announce_complete_file(std::string_view failure = {}) const;  // it prints a failure when it exits

  template <class Visit>
  void for_each_thread(Visit visit) {
    for (const auto& region : regions_) {
      // The visitor may catch up, which appends threads.
      for (size_t i = 0; i < region->threads().size(); ++i) {
        if (RecordedThread& thread = *region->threads()[i]; thread.id != kNone) visit(thread);
      }
    }
  }

  const std::unordered_set<RecordedProcess*>& processes() const { return processes_.live(); }
  const Listener& listener() const { return listener_; }
  const Descriptor& deaths() const { return processes_.deaths(); }
  TaskClocks& clocks() { return clocks_; }

  // The kernel's count for the recorded processes, less what they used while paused.
  int64_t measure_cpu_ns() {
    return processes_.measure_cpu_ns() + reconciler_.children_cpu_ns() - paused_cpu_ns_;
  }
  int64_t paused_cpu_ns() const { return paused_cpu_ns_; }
  const ProcessEndings& endings() const { return endings_; }
  Losses losses() const;
  std::vector<Unprofiled> unprofiled();
  UnsampledTime unsampled() const { return reconciler_.unsampled(process_list()); }
  Reconciler::StrangerCount count_strangers() const { return reconciler_.count_strangers(process_list()); }
  bool has_met_foreign_children() const { return reconciler_.children_cpu_ns() != 0; }

  // Brings each process's census up to date.
  void take_census() { reconciler_.review(process_list(), monotonic_now_ns(), true); }
  // The processes that run now and are not recorded.
  std::vector<UnrecordedProcess> unrecorded_processes();

 private:
  std::vector<RecordedProcess*> process_list() const { return {processes().begin(), processes().end()}; }
  void receive_messages();
  void admit(Delivery delivery);
  void apply_events(std::vector<ThreadEvent>& events);
  void apply_event(RecordedThread& thread, Event& event);
  void start_process(RecordedThread& thread, int64_t time_ns, ProcessStarted started);
  void start_thread(RecordedThread& thread);
  void read_samples(RecordedThread& thread, int64_t now_ns);
  void take_sample(RecordedThread& thread, ParsedSample& sample);
  void retire_ended(RegionReader& region, int64_t now_ns);
  void release_unused_regions(int64_t now_ns);

  Listener listener_;
  SamplingRate rate_;
  TaskClocks clocks_;
  RecordingObserver& observer_;
  ProcessTree processes_;
  Reconciler reconciler_;
  std::vector<std::unique_ptr<RegionReader>> regions_;
  std::vector<Delivery> arrivals_;  // for the next drain
  Losses losses_;
  ProcessEndings endings_;
  DrainActivity activity_;
  ThreadId next_thread_id_ = 0;
  bool finishing_ = false;
  pid_t first_pid_ = 0;
  pid_t exiting_pid_ = 0;
  int64_t paused_cpu_ns_ = 0;
  int64_t next_tidying_ns_ = 0;
};

}  // namespace prof
