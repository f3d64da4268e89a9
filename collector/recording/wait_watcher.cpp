#include "collector/recording/wait_watcher.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <bit>

#include "collector/base/text.h"
#include "collector/base/units.h"
#include "collector/capture/system_clocks.h"

namespace prof {
namespace {

// Copying a deep stack takes about a tenth of this, which then has to pass before the next copy.
constexpr int64_t kRestNsPerStackByte = 2;

// Threads that fall due close together share a round.
constexpr int64_t kRoundSpacingNs = 500'000;

// Two descriptors each, from a half of what we may open.
size_t most_threads_with_open_files() {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  return descriptors.rlim_cur / 4;
}

// After about the interval, so that glances stay in step with no loop. Waking up costs more than a glance, so
// long intervals end at round times, which sleepers share.
int64_t time_of_next_glance(int64_t interval_ns, int64_t now_ns) {
  const auto random = static_cast<int64_t>(static_cast<uint64_t>(now_ns) * 0x9e3779b97f4a7c15U >> 56);
  const auto grain_ns = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(interval_ns / 4)));
  return (now_ns + interval_ns * (448 + random) / 512) / grain_ns * grain_ns;
}

}  // namespace

WaitWatcher::WaitWatcher(ProfileWriter& writer, StackBuilder& stacks, ProfileRecorder& profile_recorder,
                         SamplingRate rate)
    : writer_(writer),
      stacks_(stacks),
      profile_recorder_(profile_recorder),
      rate_(rate),
      blocked_stacks_(stacks),
      schedule_{.period_ns = rate.period_ns},
      most_with_open_files_(most_threads_with_open_files()) {}

void WaitWatcher::follow(Recorder& recorder) {
  threads_.clear();
  due_ns_.clear();
  schedule_.busy_threads = 0;
  recorder.for_each_thread([this](RecordedThread& thread) {
    const std::unique_ptr<ThreadWaits>& waits = state_of(thread).waits;
    if (!waits) start_watching(thread);
    if (!waits->reader) return;
    threads_.push_back(&thread);
    due_ns_.push_back(waits->due_ns);
    next_round_ns_ = std::min(next_round_ns_, waits->due_ns);
    if (waits->busy) ++schedule_.busy_threads;
  });
  schedule_.threads = std::ssize(threads_);
}

void WaitWatcher::start_watching(RecordedThread& thread) {
  std::unique_ptr<ThreadWaits>& waits = state_of(thread).waits;
  waits = std::make_unique<ThreadWaits>(thread, rate_.tick_ns, writer_, stacks_, profile_recorder_.window());
  if (const auto address = locate_thread(thread.claim)) {
    waits->reader.emplace(*address, thread.slot, threads_.size() < most_with_open_files_);
  } else if (thread.process.outer_pid == 0) {
    ++unreachable_;
  }
}

int64_t WaitWatcher::glance(int64_t now_ns) {
  if (now_ns < next_round_ns_) return next_round_ns_;
  marks_.clear();
  int64_t earliest_ns = INT64_MAX;
  for (size_t i = 0; i < threads_.size(); ++i) {
    if (due_ns_[i] <= now_ns) {
      ThreadWaits& waits = *state_of(*threads_[i]).waits;
      glance_at(*threads_[i], waits);
      due_ns_[i] = waits.reader ? waits.due_ns : INT64_MAX;
    }
    earliest_ns = std::min(earliest_ns, due_ns_[i]);
  }
  next_round_ns_ = std::max(earliest_ns, now_ns + kRoundSpacingNs);
  return next_round_ns_;
}

void WaitWatcher::glance_at(RecordedThread& thread, ThreadWaits& waits) {
  const auto counts = waits.reader->counts();
  const int64_t now_ns = monotonic_now_ns();
  waits.due_ns = now_ns + schedule_.interval_ns(0);
  if (!runs_recorded_image(thread)) return;
  // A thread that has yet to run has no counts either.
  if (!counts && waits.reader->address().exists()) return;
  if (!counts) return waits.reader.reset();

  waits.busy = !waits.blocked || *counts != waits.counts;
  if (waits.busy) {
    waits.counts = *counts;
    waits.still_since_ns = now_ns;
    if (!find_wait(thread, waits, *counts)) return waits.reader.reset();
  }
  const ProcessMarks& marks = marks_of(thread, *waits.reader);
  std::optional<WaitPlace> place;
  if (waits.blocked && marks.paused) {
    place.emplace();
  } else if (waits.blocked) {
    place = {waits.stack, profile_recorder_.intern_labels(merge_labels(marks.labels, waits.labels))};
  }
  const ThreadState& state = state_of(thread);
  waits.observe(now_ns, place, {state.latest_stack, state.labels}, marks.paused);
  const int64_t interval_ns = std::max(schedule_.interval_ns(now_ns - waits.still_since_ns), waits.rest_ns);
  waits.due_ns = time_of_next_glance(interval_ns, now_ns);
}

bool WaitWatcher::find_wait(RecordedThread& thread, ThreadWaits& waits, const SchedulerCounts& counts) {
  BlockedStack found = blocked_stacks_.read(thread.process, *waits.reader, counts);
  waits.blocked = found.status == ThreadReader::Status::blocked;
  if (waits.blocked) {
    waits.caller_stack = found.stack;
    waits.stack = stacks_.extend(found.stack, Marker::waiting, system_call_name(found.system_call));
    waits.labels = std::move(found.labels);
    waits.rest_ns = static_cast<int64_t>(found.copied_bytes) * kRestNsPerStackByte;
    if (found.truncated) ++truncated_;
  } else if (found.status == ThreadReader::Status::refused) {
    waits.settle(waits.still_since_ns, counts.running_ns);
    if (refusal_.empty()) refusal_ = thread.process.path + ": " + explain_refused_reading();
  }
  return waits.blocked || found.status == ThreadReader::Status::running;
}

const ProcessMarks& WaitWatcher::marks_of(const RecordedThread& thread, const ThreadReader& reader) {
  const auto [entry, is_new] = marks_.try_emplace(&thread.process);
  if (is_new) entry->second = reader.read_process_marks();
  return entry->second;
}

void WaitWatcher::add_to(Summary& summary, const Recorder& recorder) const {
  if (truncated_ != 0) summary.counters["waiting stacks that were truncated"] = truncated_;
  if (unreachable_ != 0) {
    summary.counters["threads whose waits were hidden by a pid namespace"] = unreachable_;
    summary.warnings.push_back(fmt::format("waiting time is missing for {} forked into another pid namespace",
                                           format_count(unreachable_, "thread", "threads")));
  }
  if (const auto [example, count] = recorder.count_strangers(); count != 0) {
    summary.warnings.push_back(fmt::format(
        "waiting time is missing for {} that prof could not follow, such as {} ({}) of {}",
        format_count(count, "thread", "threads"), example.thread, example.tid, base_name(example.program)));
  }
  if (!refusal_.empty()) summary.warnings.push_back("waiting time is missing for " + refusal_);
  if (access("/proc/self/schedstat", R_OK) != 0) {
    summary.warnings.emplace_back(
        "waiting time is missing: it needs /proc, and a kernel with CONFIG_SCHED_INFO");
  }
}

}  // namespace prof
