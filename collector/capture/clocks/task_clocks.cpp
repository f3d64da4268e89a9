#include "collector/capture/clocks/task_clocks.h"

#include <linux/capability.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "collector/base/clock.h"
#include "collector/base/proc.h"
#include "collector/base/thread.h"

namespace prof::capture {
namespace {

// A stretch is a thread's time on a CPU between two context switches. At 4 us a switch, the clock costs 4% at
// the first mean stretch and 8% at the second. The distance between them keeps a thread from changing back
// and forth.
constexpr int64_t kStretchToStartNs = 100'000;
constexpr int64_t kStretchToStopNs = 50'000;
// A review of whether a thread should have a clock takes some 10 us. The interval doubles from the first of
// these to the second.
constexpr int64_t kFirstReviewNs = 5'000'000;
constexpr int64_t kSlowestReviewNs = 80'000'000;
// A change of period wastes half a period on average, so it is rare.
constexpr uint32_t kSamplesPerPeriodChange = 128;
// Periods are by turns 2 to 6% longer and shorter than asked. Between two changes, the samples then drift
// several times through a loop of the very period asked for.
constexpr double kLeastDetuning = 0.02;
constexpr double kMostDetuning = 0.06;
// Samples missed in the kernel, or before the clock started, are made up by a shorter period, within these
// limits.
constexpr int64_t kMostSamplesBehind = kSamplesPerPeriodChange / 2;
constexpr int64_t kMostSamplesAhead = kSamplesPerPeriodChange / 16;
// The clock's signals queue up while they are blocked, and the queue is shared by all of the user's
// processes. A silent thread is therefore checked, ever more seldom, for having run. PERF_EVENT_IOC_REFRESH
// would bound them too, but reaching its limit hangs Linux 6.16 and 6.17.
constexpr int64_t kFirstSilenceCheckNs = 30'000'000;
constexpr int64_t kSlowestSilenceCheckNs = 1'000'000'000;
constexpr int64_t kMostSilentPeriods = 16;

bool has_capability(int capability) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  return syscall(SYS_capget, &header, sets.data()) == 0 &&
         (sets[CAP_TO_INDEX(capability)].permitted & CAP_TO_MASK(capability)) != 0;
}

// A process that may change its user can put itself out of reach, except of root's.
bool keeps_reach() {
  static const bool keeps = !has_capability(CAP_SETUID) || (geteuid() == 0 && has_capability(CAP_SYS_PTRACE));
  return keeps;
}

}  // namespace

TaskClocks::TaskClocks(SamplingRate rate, bool wanted)
    : rate_(rate),
      room_(static_cast<int64_t>(descriptor_limit() / 4)),
      room_to_wake_(room_ / 2),
      random_state_(static_cast<uint64_t>(monotonic_now_ns())) {
  if (wanted) probe_.emplace();
}

std::string TaskClocks::refusal() {
  if (!probe_) return "";
  if (available() && denied_ && !granted_)
    return "the kernel does not let the collector attach to the program";
  return probe_->refusal().value_or("");
}

bool TaskClocks::available() {
  if (!probe_ || probe_->refusal() != "") return false;
  if (!held_) held_ = open_task_clock(own_tid(), rate_.period_ns, shared::kGlibcSampleSignal);
  return true;
}

int64_t TaskClocks::next_period_ns(bool longer, int64_t samples_behind) {
  random_state_ = random_state_ * 6364136223846793005U + 1442695040888963407U;
  const double uniform = static_cast<double>(random_state_ >> 40) / (1 << 24);
  const double detuning = kLeastDetuning + uniform * (kMostDetuning - kLeastDetuning);
  const double factor = (1 + (longer ? detuning : -detuning)) /
                        (1 + 0.5 * static_cast<double>(samples_behind) / kSamplesPerPeriodChange);
  return static_cast<int64_t>(static_cast<double>(rate_.period_ns) * factor);
}

ThreadClock::ThreadClock(TaskClocks& clocks, shared::ThreadSlot& slot, const ThreadClaim& claim, bool at_once)
    : clocks_(clocks),
      slot_(slot),
      claim_(claim),
      review_interval_ns_(kFirstReviewNs),
      period_ns_(clocks.rate_.period_ns),
      waiting_to_start_(at_once),
      unjudged_(at_once) {}

ThreadClock::~ThreadClock() {
  stop();
  if (may_stop_timer_ == true) ++clocks_.room_to_wake_;
}

void ThreadClock::rest() {
  stop();
  if (may_stop_timer_ || clocks_.starting() || !may_be_signalled()) return;
  may_stop_timer_ = false;
  if (!clocks_.available() || clocks_.room_to_wake_ == 0 || !keeps_reach()) return;
  if (!address_) address_ = locate_thread(claim_);
  if (!address_ || !can_take_signals(*address_) ||
      !open_task_clock(address_->tid, period_ns_, slot_.sample_signal()))
    return;
  may_stop_timer_ = true;
  --clocks_.room_to_wake_;
  slot_.may_stop_timer.store(1, std::memory_order_relaxed);
}

void ThreadClock::review(int64_t now_ns, uint32_t new_samples) {
  const bool dormant = is_dormant();
  const bool due =
      (new_samples != 0 || waiting_to_start_ || (dormant && !event_)) && now_ns >= next_review_ns_;
  waiting_to_start_ = clocks_.starting();
  if (waiting_to_start_ || !clocks_.available()) return;
  if (!may_be_signalled() || leaves_signals_pending(now_ns, new_samples)) return stop();

  samples_at_period_ += new_samples;
  if (event_ && samples_at_period_ >= kSamplesPerPeriodChange) {
    set_task_clock_period(event_, change_period(!longer_period_));
  }
  if (!due) return;
  next_review_ns_ = now_ns + review_interval_ns_;
  review_interval_ns_ = std::min(review_interval_ns_ * 2, kSlowestReviewNs);

  if (!address_) address_ = locate_thread(claim_);
  if (!address_) return;
  if (dormant) {
    if (!event_) start(*address_);
    return;
  }
  const int64_t stretch_ns = mean_stretch_ns(*address_).value_or(kStretchToStartNs);
  const bool unjudged = std::exchange(unjudged_, false);
  if (event_ && stretch_ns < kStretchToStopNs) {
    stop();
  } else if (!event_ && (stretch_ns >= kStretchToStartNs || unjudged)) {
    waiting_to_start_ = unjudged_ = !start(*address_) && unjudged && review_interval_ns_ < kSlowestReviewNs;
  }
}

void ThreadClock::keep_score(uint32_t new_samples, int64_t cpu_ns) {
  const int64_t periods = cpu_ns / clocks_.rate_.period_ns;
  samples_behind_ += periods - std::exchange(periods_scored_, periods) - new_samples;
  samples_behind_ = std::clamp(samples_behind_, -kMostSamplesAhead, kMostSamplesBehind);
}

int64_t ThreadClock::change_period(bool longer) {
  longer_period_ = longer;
  samples_at_period_ = 0;
  period_ns_ = clocks_.next_period_ns(longer, samples_behind_);
  return period_ns_;
}

bool ThreadClock::may_be_signalled() const {
  return slot_.state.load(std::memory_order_acquire) == shared::SlotState::live &&
         slot_.suspended.load() == 0;
}

// The signal is fatal to a program that a raw exec has put in the thread's place, and a full queue sends
// SIGIO.
bool ThreadClock::can_take_signals(const ThreadAddress& thread) const {
  const std::optional<ThreadStatus> status = read_thread_status(thread);
  return status && status->handles(slot_.sample_signal()) && !status->blocks(slot_.sample_signal()) &&
         status->queue_room > kSlowestSilenceCheckNs / clocks_.rate_.period_ns;
}

bool ThreadClock::leaves_signals_pending(int64_t now_ns, uint32_t new_samples) {
  if (new_samples != 0 || !event_) {
    silent_since_ns_ = now_ns;
    next_silence_check_ns_ = now_ns + kFirstSilenceCheckNs;
    silent_count_ns_ = -1;
  }
  if (now_ns < next_silence_check_ns_) return false;
  next_silence_check_ns_ = now_ns + std::min(now_ns - silent_since_ns_, kSlowestSilenceCheckNs);
  const int64_t count_ns = read_task_clock(event_);
  if (silent_count_ns_ < 0) silent_count_ns_ = count_ns;
  return count_ns - silent_count_ns_ > kMostSilentPeriods * period_ns_ && !can_take_signals(*address_);
}

// Since the last review.
std::optional<int64_t> ThreadClock::mean_stretch_ns(const ThreadAddress& thread) {
  const auto counts = read_scheduler_counts(thread.open_file("schedstat"));
  if (!counts) return std::nullopt;
  const SchedulerCounts before = std::exchange(counts_, *counts);
  if (counts->turns <= before.turns) return std::nullopt;
  return (counts->running_ns - before.running_ns) / (counts->turns - before.turns);
}

bool ThreadClock::start(const ThreadAddress& thread) {
  if (clocks_.room_ <= 0 && !is_dormant()) return true;
  Descriptor event = open_task_clock(thread.tid, change_period(false), slot_.sample_signal());
  const bool exiting = !event && errno == ESRCH;
  // A later exec removes the event. This check finds an earlier exec, or a tid that was used again.
  if (exiting || !can_take_signals(thread)) return exiting;
  slot_.task_clock.store(1);
  const bool wanted = may_be_signalled();
  if (!wanted || !event || !enable_task_clock(event)) {
    slot_.task_clock.store(0);
    if (wanted) clocks_.denied_ = true;
    return true;
  }
  event_ = std::move(event);
  clocks_.granted_ = true;
  --clocks_.room_;
  return true;
}

void ThreadClock::stop() {
  if (!event_) return;
  event_.reset();
  slot_.task_clock.store(0);
  ++clocks_.room_;
}

}  // namespace prof::capture
