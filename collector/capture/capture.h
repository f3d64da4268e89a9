#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "collector/capture/coverage/reconciler.h"
#include "collector/capture/drain_load.h"
#include "collector/capture/drain_pace.h"
#include "collector/capture/ending_tracker.h"
#include "collector/capture/events.h"
#include "collector/capture/listener.h"
#include "collector/capture/process_tree.h"
#include "collector/capture/region_reader.h"
#include "collector/capture/sample_reader.h"

namespace prof::capture {

// The threads that have a turn at being read.
struct Round {
  std::span<SampleReader> readers;
  size_t threads = 1;  // how many of the collector's should share them
};

struct FirstProcess {
  pid_t pid = 0;
  std::string path;
  shared::Obstacle obstacle = shared::Obstacle::none;
};

// Admits processes, reads their rings and runs their clocks. It never waits, trusts nothing that it reads,
// and calls no code of its user's.
class Capture {
 public:
  Capture(Listener listener, SamplingRate rate, bool task_clock, FirstProcess first);

  // A drain is these three calls, the second until it gives no reader. A sample comes after every event that
  // was written before it, and possibly after later ones.
  Events begin_drain();
  Round next_round();
  Events end_drain();  // the only one that gives the end of a thread or process
  bool read_anything() const { return activity_.samples != 0 || activity_.events != 0; }  // in the last drain
  // Rounds ask for more than the `least` only while that many fall behind. Both are 1 at first.
  void allow_threads(size_t least, size_t most) { load_ = DrainLoad(least, most); }
  // Best before the drain that finds the first process dead.
  void note_reaped(const Reaped& first_process);
  // The next drain ends every thread and process.
  void prepare_last_drain();
  void stop_listening();

  // While idle, it follows processes and their mappings, and threads take no samples. Call it between drains.
  void set_idle(bool idle);
  bool is_idle() const { return idle_; }

  // The events that the process's region has gained since it was last read. Samples stay valid.
  Events read_new_events(const CapturedProcess& process);
  // See SharedRegion. Nothing also for a process that has ended.
  std::optional<uint32_t> publish_interpreter(ProcessId process, const shared::InterpreterLayout& layout);
  // A thread may take a new name at any time, and a process a title. Looks at those that have run since the
  // last call, or at `all`.
  Events find_renamed_threads(bool all = false);
  // Of the processes that have run since the last time, unless it is too soon. One that is killed leaves no
  // figures of its own.
  Events read_memory();
  // Compares every process with /proc now.
  void take_census() { reconciler_.review(monotonic_now_ns(), true); }

  // When the next drain is due, and a descriptor that brings it forward by being readable, or -1.
  int64_t next_drain_ns();
  int wake_descriptor() const {
    return pace_.wakes_for_connections(monotonic_now_ns()) ? listener_.connections().get() : -1;
  }
  void note_wake() { pace_.note_connection_wake(monotonic_now_ns()); }

  // Those that have started. They are valid until the next end_drain().
  std::vector<const CapturedThread*> threads() const;
  std::vector<const CapturedProcess*> processes() const { return {tree_.live().begin(), tree_.live().end()}; }
  // The processes, live or ended, that a fork which has yet to start may name as its parent.
  std::unordered_set<ProcessId> possible_fork_parents() const;

  // Whether a captured process runs, or one may yet join. Leaves out `except_pid`.
  bool has_processes(pid_t except_pid = 0) const;
  std::vector<std::string> running_programs() const;
  std::vector<UnprofiledProcess> running_unprofiled() const;
  std::vector<Unprofiled> running_unprofiled_programs() const;
  void signal_processes(int signal, pid_t except_pid) const;
  // Readable when a process has died.
  const Descriptor& deaths() const { return tree_.deaths(); }

  // The first process is exiting and waits for a complete file, and all that it wrote before has been
  // drained.
  bool first_process_waits() const { return first_process_waits_; }
  // How often it has waited likewise, as process 1, before an exec of a program that cannot be profiled.
  uint64_t first_process_departures() const { return first_process_departures_; }
  // Tells it that the collector is alive, so that it goes on waiting.
  void beat() const;
  // Ends its wait. It prints a `failure` when it exits.
  void announce_complete_file(std::string_view failure = {}) const;

  // The kernel's count for the captured processes, less what they used while paused.
  int64_t measure_cpu_ns() { return tree_.measure_cpu_ns() + reconciler_.children_cpu_ns() - paused_cpu_ns_; }
  int64_t paused_cpu_ns() const { return paused_cpu_ns_; }
  // How many processes have ended, if every one gave a last reading of its CPU clock and no program ran
  // unprofiled; otherwise 0.
  uint64_t count_measured_exits() const;
  SamplingRate rate() const { return rate_; }
  const Reconciler& reconciler() const { return reconciler_; }
  const shared::Session& session() const { return listener_.session(); }
  // Fills in the clock and the unprofiled programs, and adds losses and warnings.
  void add_to(Summary& summary);

 private:
  void ask_of_timers(shared::Sampling sampling);
  void receive_messages();
  void admit(Delivery delivery);
  void note_waiting(const Delivery& request);
  void apply_events(std::vector<ThreadEvent> events);
  void apply_event(CapturedThread& thread, RingEvent& event);
  template <class What>
  void emit(What what, const CapturedThread& thread, int64_t time_ns);
  void start_process(CapturedThread& thread, int64_t time_ns, StartAnnounced started);
  void start_thread(CapturedThread& thread);
  void end_turn(SampleReader& reader);
  void tend_clock(CapturedThread& thread);
  void end_thread(CapturedThread& thread);
  void end_process(CapturedProcess& process);
  void release_unused_regions();
  void note_unseen_heap(const CapturedProcess& process, const HeapUnseen& unseen);

  Listener listener_;
  SamplingRate rate_;
  pid_t first_pid_;
  std::optional<Reaped> first_reaped_;
  TaskClocks clocks_;
  ProcessTree tree_;
  EndingTracker endings_;
  Reconciler reconciler_;
  DrainPace pace_;
  DrainLoad load_;
  std::vector<std::unique_ptr<RegionReader>> regions_;
  std::vector<Delivery> arrivals_;  // for the next drain
  // Forks in other pid namespaces that have yet to start, by region and number.
  std::map<std::pair<uint64_t, uint32_t>, pid_t> outer_pids_;
  Events events_;  // yet to be handed out
  Losses losses_;
  IdCounter thread_ids_;
  uint64_t announced_exits_ = 0;
  bool idle_ = false;
  shared::Sampling sampling_ = shared::Sampling::on;  // as the regions have been told
  uint32_t shedding_ = 0;                             // the same
  bool had_abrupt_exit_ = false;
  bool first_has_ended_ = false;  // so its pid may be another's
  bool first_process_waits_ = false;
  uint64_t first_process_departures_ = 0;
  int64_t paused_cpu_ns_ = 0;
  int64_t next_tidying_ns_ = 0;
  int64_t next_memory_reading_ns_ = 0;
  std::set<std::string> unseen_heaps_;  // a warning for each

  // Of the drain in progress.
  bool last_drain_ = false;
  int64_t drain_ns_ = monotonic_now_ns();
  DrainActivity activity_;
  int64_t due_ns_ = 0;
  int64_t rounds_began_ns_ = 0;        // 0 before the first
  std::vector<SampleReader> readers_;  // of the threads that have marked samples left
};

}  // namespace prof::capture
