#include "collector/recording/waiting/wait_recorder.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "collector/base/clock.h"
#include "collector/base/proc.h"
#include "collector/base/text.h"
#include "collector/base/units.h"

namespace prof::recording {
namespace {

// After a stack is copied, this much time passes before the next copy. The copy takes about a tenth of it.
constexpr int64_t kRestNsPerStackByte = 2;
// Threads that fall due close together share a round.
constexpr int64_t kRoundSpacingNs = 500'000;
// Every wake-up brings a few microseconds of runnable time. They are gathered into samples of this size.
constexpr int64_t kRunnableSampleNs = 500'000;

// The interval is varied at random, so that polls do not fall into step with a loop. Waking up costs more
// than a poll, so long intervals end at round times, which sleepers share.
int64_t time_of_next_poll(int64_t interval_ns, int64_t now_ns) {
  const auto random = static_cast<int64_t>(static_cast<uint64_t>(now_ns) * 0x9e3779b97f4a7c15U >> 56);
  const auto grain_ns = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(interval_ns / 4)));
  return (now_ns + interval_ns * (448 + random) / 512) / grain_ns * grain_ns;
}

}  // namespace

WaitRecorder::WaitRecorder(const capture::Capture& capture, ProfileRecorder& recorder, StackBuilder& stacks,
                           RowQueue& rows)
    : capture_(capture),
      recorder_(recorder),
      stacks_(stacks),
      rows_(rows),
      blocked_stacks_(recorder, stacks) {
  queue_threads(true);
}

void WaitRecorder::follow(const capture::Events& endings) {
  for (const capture::Event& event : endings) {
    if (const auto* ended = std::get_if<capture::ThreadEnded>(&event.what)) end_thread(event.thread, *ended);
  }
  queue_threads(false);
}

void WaitRecorder::queue_threads(bool new_ones_from_now) {
  queue_.clear();
  schedule_.busy_threads = 0;
  for (const capture::CapturedThread* captured : capture_.threads()) {
    auto entry = threads_.find(captured->id);
    if (entry == threads_.end())
      entry = threads_.emplace(captured->id, start_polling(*captured, new_ones_from_now)).first;
    PolledThread& thread = entry->second;
    if (!thread.reader) continue;
    queue_.emplace_back(thread.due_ns, &thread);
    next_round_ns_ = std::min(next_round_ns_, thread.due_ns);
    if (thread.busy) ++schedule_.busy_threads;
  }
  schedule_.threads = std::ssize(queue_);
}

WaitRecorder::PolledThread WaitRecorder::start_polling(const capture::CapturedThread& captured,
                                                       bool from_now) {
  const auto write_wait = [this, id = captured.id](const WaitPlace& place, int64_t end_ns,
                                                   int64_t length_ns) {
    write(id, place, end_ns, length_ns, SampleState::waiting);
  };
  PolledThread thread{&captured,
                      captured.id,
                      {captured.start_ns, captured.start_cpu_ns, capture_.rate().tick_ns, write_wait}};
  if (const auto address = capture::locate_thread(captured.claim)) {
    // Open files take two descriptors for each thread, and may have half of ours.
    thread.reader.emplace(*address, captured.slot, queue_.size() < descriptor_limit() / 4);
    if (from_now) {
      const auto counts = thread.reader->counts();
      if (counts) thread.accounting.skip_to(monotonic_now_ns(), *counts);
      if (!counts) thread.reader.reset();
    }
  } else if (captured.process.outer_pid == 0) {
    ++unreachable_;
  }
  return thread;
}

void WaitRecorder::end_thread(ThreadId id, const capture::ThreadEnded& ended) {
  const int64_t end_ns = ended.thread.end_ns;
  const auto entry = threads_.extract(id);
  if (entry) settle(entry.mapped(), end_ns, ended.end_cpu_ns);
  if ((entry && entry.mapped().counts.turns != 0) || !recorder_.window().holds(end_ns)) return;
  ++unpolled_;
  const int64_t off_cpu_ns = std::min(end_ns - ended.thread.start_ns - ended.used_cpu_ns, end_ns - began_ns_);
  unpolled_ns_ = capture::add_cpu_time(unpolled_ns_, std::max<int64_t>(off_cpu_ns, 0));
}

int64_t WaitRecorder::poll(int64_t now_ns) {
  if (now_ns < next_round_ns_) return next_round_ns_;
  marks_.clear();
  int64_t earliest_ns = INT64_MAX;
  for (auto& [due_ns, thread] : queue_) {
    if (due_ns <= now_ns) {
      poll(*thread);
      due_ns = thread->reader ? thread->due_ns : INT64_MAX;
    }
    earliest_ns = std::min(earliest_ns, due_ns);
  }
  next_round_ns_ = std::max(earliest_ns, now_ns + kRoundSpacingNs);
  return next_round_ns_;
}

void WaitRecorder::poll(PolledThread& thread) {
  const auto counts = thread.reader->counts();
  const int64_t now_ns = monotonic_now_ns();
  thread.due_ns = now_ns + schedule_.interval_ns(0);
  if (!thread.captured->runs_captured_image()) return;
  // A thread that has yet to run has no counts either.
  if (!counts && thread.reader->address().exists()) return;
  if (!counts) return thread.reader.reset();

  const bool had_turn = counts->turns != thread.counts.turns;
  thread.busy = !thread.blocked || *counts != thread.counts;
  if (thread.busy) {
    thread.counts = *counts;
    thread.still_since_ns = now_ns;
    if (!find_wait(thread)) return thread.reader.reset();
  }
  const auto [entry, is_new] = marks_.try_emplace(thread.captured->process.id);
  ProcessMarks& marks = entry->second;
  if (is_new) marks = thread.reader->read_process_marks();
  std::optional<WaitPlace> place;
  if (thread.blocked)
    place = marks.paused ? WaitPlace{}
                         : WaitPlace{thread.stack, recorder_.intern_labels(marks.labels + thread.labels)};
  const int64_t runnable_ns = thread.accounting.observe(now_ns, *counts, place);
  if (!marks.paused && runnable_ns > 0) add_runnable(thread, now_ns, runnable_ns);
  if (place) thread.last_wait = {thread.caller_stack, place->labels};
  thread.waking = place || (thread.waking && !had_turn);
  const int64_t interval_ns = std::max(schedule_.interval_ns(now_ns - thread.still_since_ns), thread.rest_ns);
  thread.due_ns = time_of_next_poll(interval_ns, now_ns);
}

bool WaitRecorder::find_wait(PolledThread& thread) {
  const capture::CapturedProcess& process = thread.captured->process;
  BlockedThread found;
  const ThreadReader::Status status = thread.reader->read_blocked(thread.counts, stack_buffer_, found);
  thread.blocked = status == ThreadReader::Status::blocked;
  if (thread.blocked) {
    const auto [stack, wait] = blocked_stacks_.build(process, *thread.reader, found);
    thread.blocked = thread.reader->stood_still(thread.counts, found);
    if (!thread.blocked) return true;
    thread.caller_stack = stack;
    thread.stack = stacks_.extend(thread.caller_stack, Marker::waiting, wait);
    thread.labels = std::move(found.labels);
    thread.rest_ns = found.cost_in_bytes() * kRestNsPerStackByte;
    const StackMemo& last = blocked_stacks_.last();
    if (last.calls.truncation != unwinding::Truncation::none)
      ++(last.calls.beyond_gap != 0 ? gaps_ : truncated_);
    if (last.interpreted.unread != shared::Unread::none) ++unread_;
  } else if (status == ThreadReader::Status::refused) {
    settle(thread, thread.still_since_ns, thread.counts.running_ns);
    if (refusal_.empty()) refusal_ = process.path + ": " + explain_refused_reading();
  }
  return thread.blocked || status == ThreadReader::Status::running;
}

// Time without a CPU before the first turn after a wait is the delay of waking up, and goes to that wait.
// Before later turns the thread was preempted, and the time goes to its latest CPU sample.
void WaitRecorder::add_runnable(PolledThread& thread, int64_t now_ns, int64_t runnable_ns) {
  const LatestSample& sampled = recorder_.latest_sample(thread.id);
  const bool after_wait = thread.last_wait.stack != kNone && (thread.waking || sampled.stack == kNone);
  thread.runnable_at = after_wait ? thread.last_wait : WaitPlace{sampled.stack, sampled.labels};
  thread.runnable_ns += runnable_ns;
  if (thread.runnable_at.stack != kNone && thread.runnable_ns >= kRunnableSampleNs)
    write_runnable(thread, now_ns);
}

void WaitRecorder::write_so_far(int64_t now_ns) {
  for (auto& [id, thread] : threads_) settle(thread, now_ns, thread.captured->end_cpu_ns);
}

void WaitRecorder::begin_generation() {
  blocked_stacks_.begin_generation();
  for (auto& [id, thread] : threads_) {
    thread.blocked = false;  // so that its wait is found again
    thread.last_wait = thread.runnable_at = {};
    thread.due_ns = 0;
  }
  queue_threads(false);
}

void WaitRecorder::settle(PolledThread& thread, int64_t now_ns, int64_t cpu_ns) {
  thread.accounting.finish(now_ns, cpu_ns);
  if (thread.runnable_ns > 0) write_runnable(thread, now_ns);
}

void WaitRecorder::write_runnable(PolledThread& thread, int64_t now_ns) {
  write(thread.id, {stacks_.extend(thread.runnable_at.stack, Marker::runnable), thread.runnable_at.labels},
        now_ns, std::exchange(thread.runnable_ns, 0), SampleState::runnable);
}

void WaitRecorder::write(ThreadId thread, const WaitPlace& place, int64_t end_ns, int64_t length_ns,
                         SampleState state) {
  const RecordingWindow& window = recorder_.window();
  const int64_t from_ns = std::max({end_ns - length_ns, window.from_ns, window.origin_ns});
  const int64_t until_ns = std::min(end_ns, window.until_ns);
  if (until_ns <= from_ns) return;
  rows_.append(Sample{window.profile_time(until_ns), until_ns - from_ns, thread, place.stack, place.labels,
                      state, kWallMetric});
}

void WaitRecorder::add_to(Totals& totals) const {
  Summary& summary = totals.summary;
  totals.unpolled_ns = unpolled_ns_;
  if (unpolled_ != 0) summary.counters[kUnpolledCounter] = unpolled_;
  if (truncated_ != 0) summary.counters["waiting stacks that were truncated"] = truncated_;
  if (gaps_ != 0) summary.counters["waiting stacks with a gap"] = gaps_;
  if (unread_ != 0) summary.counters["waiting stacks with unread frames"] = unread_;
  if (unreachable_ != 0) summary.counters[kUnreachableCounter] = unreachable_;
  if (const auto [example, count] = capture_.reconciler().count_strangers(); count != 0) {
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

}  // namespace prof::recording
