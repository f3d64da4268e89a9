// The part of the ProfileRecorder that turns samples into rows, on as many threads as a round asks for.
#include <fmt/format.h>

#include <utility>

#include "collector/base/text.h"
#include "collector/recording/profile_recorder.h"

namespace prof::recording {
namespace {

unwinding::Snapshot snapshot_of(const capture::CapturedSample& sample, uint64_t unchanged_from) {
  const uint64_t top = sample.thread->stack.top();
  unwinding::Snapshot snapshot;
  for (unsigned i = 0; i < unwinding::kRegisterCount; ++i)
    snapshot.registers.set(i, sample.record.registers[i]);
  snapshot.stack = {{top - sample.stack.size()}, sample.stack};
  for (const capture::ForeignStack& stack : sample.foreign_stacks)
    snapshot.foreign_stacks.push_back({{stack.start}, stack.bytes});
  snapshot.stack_top = {top};
  snapshot.unchanged_from = {unchanged_from};
  return snapshot;
}

}  // namespace

void ProfileRecorder::record(const capture::Round& round) {
  if (unwinders_.size() < round.threads) unwinders_.resize(round.threads);
  workers_.run(round.threads, round.readers.size(),
               [&](size_t worker, size_t index) { record_turn(round.readers[index], worker); });
  // One reading of a process's maps serves all its samples in this drain, so later rounds defer none.
  for (const auto& [sample, source] : std::exchange(deferred_, {})) {
    ThreadState& state = threads_.at(sample.thread->id);
    refresh_maps(source, state.memo);
    finish_sample(sample, source, state, unwinders_[0]);
  }
}

void ProfileRecorder::record_turn(capture::SampleReader& reader, size_t worker) {
  const capture::CapturedThread& thread = reader.thread();
  ThreadState& state = threads_.at(thread.id);
  const interpreters::Interpreters& interpreters = stacks_.interpreters_of(thread.process.id);
  uint64_t unwound = 0;
  uint64_t thinned = 0;
  uint64_t shed = 0;
  while (const capture::CapturedSample* sample = reader.next()) {
    const shared::SampleRecord& record = sample->record;
    state.unchanged_from = std::max(state.unchanged_from, sample->unchanged_from);
    state.interpreted.read(sample->interpreted, interpreters, stacks_.codes());
    // A block that was allocated at any time may be live in the window.
    const bool is_heap = (record.flags & shared::kHeap) != 0;
    if (!is_heap && !window_.holds(record.time_ns)) continue;
    state.is_active = true;
    if (!is_heap && (record.flags & shared::kThinned) != 0) {
      ++((record.flags & shared::kShed) != 0 ? shed : thinned);
      state.held.add_thinned(record.cost_class, window_.profile_time(record.time_ns),
                             weight_in_window(*sample));
      continue;
    }
    unwound += is_heap ? 0 : 1;
    StackSource source{thread.process, snapshot_of(*sample, std::exchange(state.unchanged_from, 0)),
                       record.time_ns, &state.interpreted.stacks()};
    state.outline.apply(record, source.snapshot);
    stacks_.unwind(unwinders_[worker], source, state.memo);
    if (stacks_.wants_maps(source, state.memo)) {
      const std::lock_guard lock(mutex_);
      deferred_.push_back({*sample, std::move(source)});
      break;
    }
    finish_sample(*sample, source, state, unwinders_[worker]);
  }

  const std::lock_guard lock(mutex_);
  samples_ += unwound;
  if (worker != 0) shared_samples_ += unwound;
  shed_ += shed;
  thinned_ += thinned;
  if (thinned != 0) thinned_thread_ = fmt::format("{} of {}", thread.name, base_name(thread.process.path));
}

void ProfileRecorder::finish_sample(const capture::CapturedSample& sample, const StackSource& source,
                                    ThreadState& state, unwinding::Unwinder& unwinder) {
  const capture::CapturedThread& thread = *sample.thread;
  const bool is_heap = (sample.record.flags & shared::kHeap) != 0;
  const StackId stack = stacks_.finish(unwinder, source, state.memo);
  const unwinding::CallStack& calls = state.memo.calls;

  // The checker's unwinders read other words than ours, so they could not use an outline.
  if (stacks_.checker() == nullptr && !thread.ending &&
      state.outline.review(unwinder, stacks_.space_of(source), source.snapshot,
                           stacks_.options_for(source, calls.unmapped_address.value != 0), calls,
                           source.time_ns))
    thread.publish_outline(state.outline.generation(), state.outline.words());
  state.foreign_stacks.review(thread.slot, source.snapshot, calls);

  if (calls.truncation != unwinding::Truncation::none) {
    const bool is_too_deep = (sample.record.flags & shared::kTooDeep) != 0;
    const char* cause = unwinding::describe(is_too_deep ? unwinding::Truncation::too_deep : calls.truncation);
    const std::lock_guard lock(mutex_);
    if (calls.beyond_gap != 0 || is_heap) {
      ++flaws_[fmt::format("{}stacks {}: {}", is_heap ? "heap " : "",
                           calls.beyond_gap != 0 ? "with a gap" : "truncated", cause)];
    } else {
      ++truncated_[cause];
    }
  }
  if (const shared::Unread cause = state.memo.interpreted.unread; cause != shared::Unread::none) {
    const std::lock_guard lock(mutex_);
    ++flaws_[fmt::format("{}stacks with unread frames: {}", is_heap ? "heap " : "",
                         interpreters::describe(cause))];
  }
  if (is_heap) return finish_heap_sample(sample, stack, state);
  LatestSample& latest = state.latest;
  latest.stack = stack;
  latest.time_ns = source.time_ns;
  if (sample.labels != latest.label_bytes || latest.labels == kNone) {
    latest.label_bytes = sample.labels;
    latest.labels = intern_labels(latest.label_bytes);
  }
  state.held.add(
      sample.record.cost_class,
      Sample{window_.profile_time(source.time_ns), weight_in_window(sample), thread.id, latest.stack,
             latest.labels, sample.weight.in_kernel ? SampleState::kernel : SampleState::user});
  state.held.write_settled(rows_, thread.weigher.paid_ahead_ns());
}

void ProfileRecorder::finish_heap_sample(const capture::CapturedSample& sample, StackId stack,
                                         ThreadState& state) {
  Allocation& last = state.last_allocation;
  if (sample.labels != (last.label_bytes ? std::string_view(*last.label_bytes) : "")) {
    last.label_bytes = std::make_shared<const std::string>(sample.labels);
    last.labels = heap_.has_rows() ? intern_labels(*last.label_bytes) : kNone;
  }
  const std::lock_guard lock(mutex_);
  ++heap_samples_;
  if (sample.record.block.interval != heap_interval_) ++sparse_heap_samples_;
  heap_.add(state.process, {sample.record.time_ns, sample.record.block, sample.thread->id, stack, last.labels,
                            last.label_bytes});
}

const LatestSample& ProfileRecorder::latest_sample(ThreadId thread) {
  ThreadState& state = threads_.at(thread);
  LatestSample& latest = state.latest;
  if (latest.stack == kNone && latest.time_ns != 0) {
    latest.stack = stacks_.intern_again(state.process, latest.time_ns, state.memo);
    latest.labels = intern_labels(latest.label_bytes);
  }
  return latest;
}

int64_t ProfileRecorder::weight_in_window(const capture::CapturedSample& sample) const {
  if (window_.from_ns == 0) return sample.weight.ns;
  return std::min(sample.weight.ns, sample.record.time_ns - window_.from_ns);
}

void ProfileRecorder::refresh_maps(const StackSource& source, const StackMemo& memo) {
  if (!stacks_.wants_maps(source, memo)) return;
  const MapsReading maps = stacks_.read_maps(source.process);
  // The maps are later than the snapshot, and may show other code at its addresses. The unload that came
  // between is in a ring by now.
  record(capture_.read_new_events(source.process));
  for (const unwinding::CodeMapping& mapping : stacks_.apply_maps(source, maps, memo))
    look_for_interpreter(source.process.id, {mapping});
}

StackId ProfileRecorder::stack_of(const StackSource& source, StackMemo& memo) {
  stacks_.unwind(unwinders_[0], source, memo);
  refresh_maps(source, memo);
  return stacks_.finish(unwinders_[0], source, memo);
}

}  // namespace prof::recording
