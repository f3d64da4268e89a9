#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "collector/capture/clocks/sampling_rate.h"
#include "collector/capture/coverage/unsampled_time.h"
#include "collector/capture/process_tree.h"

namespace prof::capture {

// Why a thread that runs gives no samples, or Gap::none.
shared::Gap cause_of_silence(const CapturedThread& thread);

// Compares each process's samples with the kernel's list of its threads and their CPU time, and gives the
// time in no sample a thread and a cause. One such comparison is a census.
class Reconciler {
 public:
  Reconciler(SamplingRate rate, const ProcessTree& processes)
      : step_ns_(rate.timer_step_ns()), processes_(processes) {}

  // After each drain. It looks into /proc for at most a hundredth of the time, unless it is `forced` to look
  // at every process.
  void review(int64_t now_ns, bool forced);

  // Takes the thread and its process off the strangers, where a census found them before they had a slot.
  void note_start(CapturedThread& thread);
  // The recording stops being idle: what the thread has used up to now is not to be accounted for.
  void note_wake(CapturedThread& thread);
  // Gives what to add to the weight of the thread's last sample, which may be negative.
  int64_t close_account(CapturedThread& thread);
  void close_census(CapturedProcess& process);

  UnsampledTime unsampled() const;
  // The child processes that neither joined nor were announced, by pid, and the CPU time of all such so far.
  const std::map<pid_t, Stranger>& children() const { return children_; }
  int64_t children_cpu_ns() const;
  // One of all the strangers so far, and their number.
  using StrangerCount = std::pair<UnsampledTime::Place, uint64_t>;
  StrangerCount count_strangers() const;

 private:
  bool is_due(CapturedProcess& process, int64_t now_ns, bool reads_clocks);
  void take_census(CapturedProcess& process, int64_t now_ns, bool thorough);
  void count_threads(CapturedProcess& process, const std::vector<pid_t>& tids, bool thorough);
  void count_children(const CapturedProcess& process, const std::vector<pid_t>& tids);
  void follow_children();
  void note_stranger(CapturedProcess& process, pid_t tid, std::optional<int64_t> departed_cpu_ns);
  void explain_silence(CapturedThread& thread, const ThreadAddress& address) const;
  void retire(const Stranger& stranger);
  std::vector<Stranger> present_strangers() const;

  int64_t step_ns_;
  const ProcessTree& processes_;
  UnsampledTime ended_;
  int64_t missed_ns_ = 0;  // by ticks, less what other short threads' samples have been given
  int64_t unpaid_ns_ = 0;  // due to such samples before any thread had missed it
  std::map<pid_t, Stranger> children_;
  int64_t ended_children_cpu_ns_ = 0;
  StrangerCount ended_strangers_;
  int64_t next_clock_reading_ns_ = 0;
  int64_t paid_until_ns_ = 0;
};

}  // namespace prof::capture
