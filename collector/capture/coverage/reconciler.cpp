#include "collector/capture/coverage/reconciler.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "collector/base/clock.h"
#include "collector/capture/region_reader.h"
#include "collector/capture/thread_status.h"

namespace prof::capture {
namespace {

using shared::Gap;

// A process is first looked at when it is this old, and then each time that its age has doubled.
constexpr int64_t kFirstCensusNs = 20 * kMillisecondNs;
constexpr int64_t kSlowestCensusNs = kSecondNs;
constexpr int64_t kElapsedPerCensusNs = 100;
constexpr int64_t kCensusBurstNs = 2 * kSecondNs;
// Reading a process's CPU clock takes about a microsecond.
constexpr int64_t kClockReadingSpacingNs = 200'000;
// A sampled thread's records lag its CPU clock by one or two timer steps. More counts as silence.
constexpr int64_t kStepsOfSilence = 3;
// /proc counts in steps of 10 ms. This much user time without a sample means that the handler is not run.
constexpr int64_t kUnhandledUserNs = 40 * kMillisecondNs;
constexpr size_t kMostThreadsAskedForChildren = 16;
constexpr size_t kMostChildren = 1024;
constexpr size_t kMostDeparted = 1 << 16;

int64_t slot_time(const std::atomic<int64_t>& field) {
  const int64_t ns = field.load(std::memory_order_relaxed);
  return is_plausible_time(ns) ? ns : 0;
}

int64_t accounted_cpu_ns(const CapturedThread& thread) {
  return std::max(slot_time(thread.slot.accounted_cpu_ns), thread.latest_cpu_ns);
}

bool is_silent(const CapturedThread& thread) {
  return thread.account.silence.accounted_cpu_ns == accounted_cpu_ns(thread);
}

UnsampledTime::Place place_of(const CapturedThread& thread) {
  // Only a sample renews the name in the slot, and such a thread may have had none since it named itself.
  const std::string in_slot(thread.slot.name, strnlen(thread.slot.name, sizeof thread.slot.name));
  return {thread.process.path, in_slot == thread.slot_name ? thread.name : in_slot, thread.shown_tid()};
}

// Gives their sum.
int64_t add_measured_gaps(const CapturedThread& thread, UnsampledTime& unsampled) {
  int64_t sum_ns = 0;
  for (uint32_t cause = 0; cause < shared::kMeasuredGaps; ++cause) {
    const int64_t gap_ns = slot_time(thread.slot.gap_ns[cause]);
    if (gap_ns != 0) unsampled.add(static_cast<Gap>(cause), place_of(thread), gap_ns);
    sum_ns += gap_ns;
  }
  return sum_ns;
}

bool lacked_rings(const CapturedProcess& process) {
  return process.region->region().header().threads_without_ring.load(std::memory_order_relaxed) != 0;
}

Gap cause_of_stranger(const CapturedProcess& process, const ThreadStat& stat) {
  if (stat.is_io_worker) return Gap::io_uring_worker;
  const auto is_go = [](const CapturedThread* thread) {
    return cause_of_silence(*thread) == Gap::go_without_libc;
  };
  if (std::ranges::any_of(process.threads, is_go)) return Gap::go_without_libc;
  return lacked_rings(process) ? Gap::no_ring : Gap::foreign_thread;
}

int64_t unexplained_ns(const CapturedProcess& process) {
  return process.cpu_ns() - process.threads_cpu_ns - process.census.strangers_cpu_ns;
}

}  // namespace

Gap cause_of_silence(const CapturedThread& thread) {
  const Gap stopped_by = thread.slot.stopped_by.load(std::memory_order_relaxed);
  if (stopped_by >= Gap::system_call_dispatch && stopped_by <= Gap::go_without_libc) return stopped_by;
  return is_silent(thread) ? thread.account.silence.cause : Gap::none;
}

void Reconciler::review(int64_t now_ns, bool forced) {
  const bool reads_clocks = now_ns >= next_clock_reading_ns_;
  if (reads_clocks)
    next_clock_reading_ns_ =
        now_ns + (std::ssize(processes_.live()) + std::ssize(children_)) * kClockReadingSpacingNs;
  if (reads_clocks) follow_children();
  std::vector<CapturedProcess*> due;
  for (CapturedProcess* process : processes_.live()) {
    if (process->outer_pid == 0 || process->gone || process->end_ns != 0) continue;
    if (is_due(*process, now_ns, reads_clocks) || forced) due.push_back(process);
  }
  std::ranges::sort(due, {}, [](const CapturedProcess* process) { return process->census.next_ns; });
  paid_until_ns_ = std::max(paid_until_ns_, now_ns - kCensusBurstNs);
  for (CapturedProcess* process : due) {
    if (paid_until_ns_ > now_ns && !forced) break;
    const int64_t began_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    take_census(*process, now_ns, forced || process->census.following);
    if (!forced) paid_until_ns_ += (read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns) * kElapsedPerCensusNs;
  }
}

bool Reconciler::is_due(CapturedProcess& process, int64_t now_ns, bool reads_clocks) {
  if (now_ns - process.start_ns < kFirstCensusNs) return false;
  ProcessCensus& census = process.census;
  if (reads_clocks) process.read_cpu_clock();
  census.unexplained_ns = std::min(census.unexplained_ns, unexplained_ns(process));
  if (unexplained_ns(process) - census.unexplained_ns > kStepsOfSilence * step_ns_) census.following = true;
  return census.following || now_ns >= census.next_ns;
}

void Reconciler::take_census(CapturedProcess& process, int64_t now_ns, bool thorough) {
  ProcessCensus& census = process.census;
  const std::vector<pid_t> tids = list_threads(process.outer_pid);
  census.following = false;
  count_threads(process, tids, thorough);
  if (process.outer_pid == process.pid) count_children(process, tids);
  if (thorough) census.unexplained_ns = unexplained_ns(process);
  census.next_ns = now_ns + (census.following ? 0 : std::min(now_ns - process.start_ns, kSlowestCensusNs));
}

void Reconciler::count_threads(CapturedProcess& process, const std::vector<pid_t>& tids, bool thorough) {
  ProcessCensus& census = process.census;
  std::map<pid_t, CapturedThread*> recorded;
  for (CapturedThread* thread : process.threads) recorded[thread->claim.tid] = thread;
  std::map<pid_t, int64_t> lingering;
  for (const pid_t tid : tids) {
    const pid_t inner_tid = process.inner_tid_of(tid);
    if (const auto known = recorded.find(inner_tid); known != recorded.end()) {
      if (thorough) explain_silence(*known->second, {process.outer_pid, tid});
    } else if (const auto departed = census.departed.find(inner_tid); departed != census.departed.end()) {
      lingering.insert(*departed);
      note_stranger(process, tid, departed->second);
    } else if (inner_tid != 0) {
      note_stranger(process, tid, std::nullopt);
    }
  }
  census.departed = std::move(lingering);
  const std::set<pid_t> present(tids.begin(), tids.end());
  std::erase_if(census.inner_tids, [&](const auto& entry) { return !present.contains(entry.first); });
  std::erase_if(census.threads, [&](const auto& entry) {
    if (!present.contains(entry.first)) retire(entry.second);
    return !present.contains(entry.first);
  });
}

void Reconciler::note_stranger(CapturedProcess& process, pid_t tid, std::optional<int64_t> departed_cpu_ns) {
  const ThreadAddress address{process.outer_pid, tid};
  const int64_t cpu_ns = read_thread_cpu_ns(address).value_or(0) - departed_cpu_ns.value_or(0);
  if (departed_cpu_ns && cpu_ns < kStepsOfSilence * step_ns_) return;
  const std::optional<ThreadStat> stat = read_thread_stat(address);
  if (!stat) return;
  Stranger& stranger = process.census.threads[tid];
  const int64_t growth_ns = std::max<int64_t>(cpu_ns - stranger.cpu_ns, 0);
  if (growth_ns > kMillisecondNs) process.census.following = true;
  process.census.strangers_cpu_ns += growth_ns;
  stranger = {departed_cpu_ns ? Gap::thread_ending : cause_of_stranger(process, *stat),
              {process.path, stat->name, tid},
              stranger.cpu_ns + growth_ns};
}

void Reconciler::explain_silence(CapturedThread& thread, const ThreadAddress& address) const {
  const int64_t cpu_ns = read_thread_cpu_ns(address).value_or(0);
  ThreadAccount::Silence& silence = thread.account.silence;
  const int64_t accounted_ns = accounted_cpu_ns(thread);
  if (thread.slot.dormant.load(std::memory_order_relaxed) != 0) {
    if (cpu_ns > accounted_ns) silence = {accounted_ns, cpu_ns, 0, Gap::dormant};
    return;
  }
  if (cpu_ns - accounted_ns <= kStepsOfSilence * step_ns_ || cpu_ns == silence.cpu_ns) return;
  const std::optional<ThreadStatus> status = read_thread_status(address);
  const std::optional<ThreadStat> stat = read_thread_stat(address);
  if (!status || !stat || thread.slot.in_exec.load(std::memory_order_relaxed) != 0) return;
  if (silence.accounted_cpu_ns != accounted_ns) silence = {accounted_ns, cpu_ns, stat->user_ns};
  silence.cpu_ns = cpu_ns;
  thread.process.census.following = true;
  // With neither cause, the thread is in a long system call, and its sample comes when that returns.
  if (status->blocks(thread.slot.sample_signal())) {
    silence.cause = Gap::signal_blocked;
  } else if (!status->handles(thread.slot.sample_signal()) ||
             stat->user_ns - silence.first_user_ns >= step_ns_ + kUnhandledUserNs) {
    silence.cause = Gap::handler_replaced;
  }
}

void Reconciler::count_children(const CapturedProcess& process, const std::vector<pid_t>& tids) {
  for (size_t i = 0; i < std::min(tids.size(), kMostThreadsAskedForChildren); ++i) {
    for (const pid_t pid : list_children({process.outer_pid, tids[i]})) {
      // Our own parent is the keeper, if it is anyone's child here. A spawn in another pid namespace is
      // announced under an id that we cannot match.
      if (pid == getppid() || processes_.knows(pid) || children_.contains(pid) ||
          children_.size() >= kMostChildren ||
          read_thread_status({pid, pid}).value_or(ThreadStatus{}).inner_tid != pid) {
        continue;
      }
      const std::optional<ThreadStat> stat = read_thread_stat({pid, pid});
      if (!stat || stat->has_ended()) continue;
      children_[pid] = {lacked_rings(process) ? Gap::no_ring : Gap::foreign_process,
                        {process.path, stat->name, pid}};
    }
  }
}

void Reconciler::follow_children() {
  for (auto entry = children_.begin(); entry != children_.end();) {
    auto& [pid, child] = *entry;
    const int64_t cpu_ns = process_cpu_time_ns(pid);
    const bool ended = cpu_ns == 0 || cpu_ns < child.cpu_ns;
    // A child whose clock was never read is not counted: it may have been about to join.
    if (ended && child.cpu_ns != 0) retire(child);
    if (ended) ended_children_cpu_ns_ += child.cpu_ns;
    child.cpu_ns = cpu_ns;
    entry = ended || processes_.knows(pid) ? children_.erase(entry) : std::next(entry);
  }
}

void Reconciler::retire(const Stranger& stranger) {
  ended_.add(stranger.cause, stranger.place, stranger.cpu_ns);
  if (ended_strangers_.second++ == 0) ended_strangers_.first = stranger.place;
}

void Reconciler::note_start(CapturedThread& thread) {
  ProcessCensus& census = thread.process.census;
  if (const auto taken_for = census.threads.extract(thread.claim.outer_tid))
    census.strangers_cpu_ns -= taken_for.mapped().cpu_ns;
  children_.erase(thread.process.outer_pid);
}

void Reconciler::note_wake(CapturedThread& thread) {
  const int64_t accounted_ns = accounted_cpu_ns(thread);
  const int64_t cpu_ns = std::max(read_thread_cpu_ns(thread.address()).value_or(0), accounted_ns);
  UnsampledTime gaps;
  thread.account = {.paused_ns = cpu_ns - thread.start_cpu_ns - add_measured_gaps(thread, gaps),
                    .woken_cpu_ns = cpu_ns,
                    .last_record_cpu_ns = cpu_ns};
  thread.advance_cpu(cpu_ns);
  thread.slot.accounted_cpu_ns.store(cpu_ns, std::memory_order_relaxed);
}

int64_t Reconciler::close_account(CapturedThread& thread) {
  const ThreadAccount& account = thread.account;
  Gap cause = cause_of_silence(thread);
  if (cause == Gap::none && is_silent(thread) && thread.end_cpu_ns == 0 && thread.process.gone &&
      thread.process.end_ns == 0)
    cause = Gap::killed;
  const int64_t accounted_ns = accounted_cpu_ns(thread);
  const int64_t end_ns =
      std::max({thread.end_cpu_ns, accounted_ns, is_silent(thread) ? account.silence.cpu_ns : 0});
  const int64_t tail_ns = cause == Gap::none && thread.end_cpu_ns != 0 ? end_ns - accounted_ns : 0;
  const int64_t change_ns = thread.weigher.finish(account.last_record_cpu_ns + tail_ns);
  const int64_t rest_ns = end_ns - thread.start_cpu_ns - add_measured_gaps(thread, ended_) -
                          account.paused_ns - account.sampled_ns - change_ns;
  thread.advance_cpu(end_ns);
  if (auto& departed = thread.process.census.departed; departed.size() < kMostDeparted)
    departed[thread.claim.tid] = end_ns;
  if (cause != Gap::none) {
    ended_.add(cause, place_of(thread), rest_ns);
    return change_ns;
  }
  // A thread shorter than a timer step gets a sample only now and then. That sample is topped up to a whole
  // step, from the time of the threads that got none.
  missed_ns_ = add_cpu_time(missed_ns_, std::max<int64_t>(rest_ns, 0));
  if (!thread.weigher.was_hit_once()) return change_ns;
  // Where too little has been missed so far, later samples get the rest. Otherwise the sum would be biased
  // low.
  const int64_t due_ns = std::max<int64_t>(step_ns_ - account.sampled_ns - change_ns, 0);
  const int64_t share_ns = std::min(due_ns + std::min(unpaid_ns_, step_ns_), missed_ns_);
  unpaid_ns_ += due_ns - share_ns;
  missed_ns_ -= share_ns;
  return change_ns + share_ns;
}

void Reconciler::close_census(CapturedProcess& process) {
  for (const auto& [tid, thread] : process.census.threads) retire(thread);
  process.census = {.strangers_cpu_ns = process.census.strangers_cpu_ns};
}

std::vector<Stranger> Reconciler::present_strangers() const {
  std::vector<Stranger> strangers;
  for (const CapturedProcess* process : processes_.live()) {
    for (const auto& [tid, thread] : process->census.threads) strangers.push_back(thread);
  }
  for (const auto& [pid, child] : children_) strangers.push_back(child);
  return strangers;
}

UnsampledTime Reconciler::unsampled() const {
  UnsampledTime unsampled = ended_;
  unsampled.add(Gap::missed_by_ticks, {}, missed_ns_);
  for (const CapturedProcess* process : processes_.live()) {
    for (const CapturedThread* thread : process->threads) {
      add_measured_gaps(*thread, unsampled);
      const ThreadAccount::Silence& silence = thread->account.silence;
      if (const Gap cause = cause_of_silence(*thread); cause != Gap::none && is_silent(*thread))
        unsampled.add(cause, place_of(*thread), silence.cpu_ns - silence.accounted_cpu_ns);
    }
  }
  for (const Stranger& stranger : present_strangers())
    unsampled.add(stranger.cause, stranger.place, stranger.cpu_ns);
  return unsampled;
}

int64_t Reconciler::children_cpu_ns() const {
  int64_t sum_ns = ended_children_cpu_ns_;
  for (const auto& [pid, child] : children_) sum_ns += child.cpu_ns;
  return sum_ns;
}

Reconciler::StrangerCount Reconciler::count_strangers() const {
  const std::vector<Stranger> present = present_strangers();
  return {present.empty() ? ended_strangers_.first : present.front().place,
          ended_strangers_.second + present.size()};
}

}  // namespace prof::capture
