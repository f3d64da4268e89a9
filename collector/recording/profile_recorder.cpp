#include "collector/recording/profile_recorder.h"

#include <fmt/format.h>

#include <utility>

#include "collector/base/overloaded.h"
#include "collector/base/text.h"

namespace prof::recording {
namespace {

// These two bound the memory that a program can make us use.
constexpr uint32_t kMaxSpanDepth = 1024;
constexpr size_t kMaxLabelSets = 1 << 16;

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

// For a Process or a Thread.
template <class Row>
void ProfileRecorder::put(uint32_t id, Row row) {
  if (is_idle_) return;
  row.start_ns = window_.profile_time(row.start_ns);
  row.end_ns = window_.profile_time(row.end_ns);
  rows_.put(id, std::move(row));
}

void ProfileRecorder::record(capture::Events events) {
  for (capture::Event& event : events) record(event);
}

void ProfileRecorder::record(capture::Event& event) {
  if (observer_) observer_(event);
  std::visit(Overloaded{
                 [&](capture::ProcessStarted& started) {
                   stacks_.start_process(event.process, started.forked_from, event.time_ns);
                   if (event.process == 0) first_command_ = started.process.arguments;
                   put(event.process, std::move(started.process));
                 },
                 [&](capture::ProcessRetitled& retitled) { put(event.process, std::move(retitled.process)); },
                 [&](capture::ProcessEnded& ended) {
                   stacks_.end_process(event.process);
                   put(event.process, std::move(ended.process));
                 },
                 [&](capture::ThreadStarted& started) { start_thread(event.thread, std::move(started)); },
                 [&](capture::ThreadRenamed& renamed) { put(event.thread, std::move(renamed.thread)); },
                 [&](capture::ThreadEnded& ended) { end_thread(event.thread, std::move(ended)); },
                 [&](capture::ModuleFileSent& sent) { stacks_.offer_file(std::move(sent)); },
                 [&](capture::ModuleLoaded& module) { stacks_.load(event.process, event.proc_id, module); },
                 [&](capture::ModuleUnloaded& range) {
                   stacks_.mappings(event.process).unload(event.time_ns, {range.start}, {range.end});
                 },
                 [&](capture::FramesRegistered& frames) {
                   stacks_.register_frames(event.process, frames, event.time_ns);
                 },
                 [&](capture::SpanEdge& edge) { record_span(event.thread, event.time_ns, std::move(edge)); },
             },
             event.what);
}

void ProfileRecorder::start_thread(ThreadId id, capture::ThreadStarted started) {
  const int64_t start_ns = started.thread.start_ns;
  threads_.try_emplace(id);
  put(id, std::move(started.thread));
  if (started.start_up_cpu_ns <= 0 || !window_.holds(start_ns)) return;
  rows_.append(Sample{window_.profile_time(start_ns), started.start_up_cpu_ns, id,
                      stacks_.extend(kNone, Marker::process_start)});
}

void ProfileRecorder::end_thread(ThreadId id, capture::ThreadEnded ended) {
  ThreadState& state = threads_.at(id);
  const int64_t end_ns = ended.thread.end_ns;
  if (window_.holds(end_ns) || ended.last_weight_ns < 0) state.held.adjust(ended.last_weight_ns);
  state.held.write_all(rows_);
  for (Span& span : state.open_spans) write_span(std::move(span), end_ns);
  put(id, std::move(ended.thread));
  threads_.erase(id);
}

void ProfileRecorder::write_so_far(int64_t now_ns, Threads which) {
  const auto is_wanted = [&](const capture::CapturedThread* thread) {
    return which == Threads::all || threads_.at(thread->id).is_active;
  };
  std::vector<const capture::CapturedProcess*> processes = capture_.processes();
  std::ranges::sort(processes, {}, &capture::CapturedProcess::id);  // a parent comes before its children
  for (const capture::CapturedProcess* process : processes) {
    if (std::ranges::any_of(process->threads, is_wanted)) put(process->id, process->describe(now_ns));
  }
  for (const capture::CapturedThread* thread : capture_.threads()) {
    if (!is_wanted(thread)) continue;
    ThreadState& state = threads_.at(thread->id);
    state.is_active = false;
    state.held.write_all(rows_, thread->weigher.paid_ahead_ns());
    put(thread->id, thread->describe(now_ns));
  }
}

void ProfileRecorder::begin_generation(int64_t now_ns, bool sampled) {
  const bool was_idle = std::exchange(is_idle_, !sampled);
  // Nothing wakes a recording during its delay.
  if (is_idle_ || was_idle) window_.from_ns = is_idle_ ? INT64_MAX : now_ns;
  for (auto& [id, state] : threads_) {
    state.memo.nodes.clear();
    state.latest = {};
    if (is_idle_) state.held = {};
    state.held.forget_stacks();
  }
  label_sets_ = {};
  forgotten_label_sets_ = 0;
  write_so_far(now_ns, Threads::all);
}

void ProfileRecorder::record_span(ThreadId thread, int64_t time_ns, capture::SpanEdge edge) {
  std::vector<Span>& open = threads_.at(thread).open_spans;
  Span span{thread, std::move(edge.name), time_ns, time_ns, edge.phase == shared::SpanPhase::mark};
  if (span.instant) return write_span(std::move(span), time_ns);
  if (edge.depth >= kMaxSpanDepth) return;
  // A span that is still open at this depth or below lost its end, and is dropped.
  open.resize(edge.depth + 1);
  if (edge.phase == shared::SpanPhase::begin) {
    open.back() = std::move(span);
  } else {
    write_span(std::move(open.back()), time_ns);
    open.pop_back();
  }
}

void ProfileRecorder::write_span(Span span, int64_t end_ns) {
  if (span.thread == kNone || end_ns < window_.from_ns || span.start_ns > window_.until_ns) return;
  span.end_ns = window_.profile_time(std::max(span.start_ns, end_ns));
  span.start_ns = window_.profile_time(span.start_ns);
  rows_.append(std::move(span));
}

void ProfileRecorder::record(const capture::CapturedSample& sample) {
  const capture::CapturedThread& thread = *sample.thread;
  const shared::SampleRecord& record = sample.record;
  ThreadState& state = threads_.at(thread.id);
  state.unchanged_from = std::max(state.unchanged_from, sample.unchanged_from);
  if (!window_.holds(record.time_ns)) return;
  const int64_t time_ns = window_.profile_time(record.time_ns);
  int64_t weight_ns = sample.weight.ns;
  if (window_.from_ns != 0) weight_ns = std::min(weight_ns, record.time_ns - window_.from_ns);
  if ((record.flags & shared::kThinned) != 0) {
    ++thinned_;
    thinned_thread_.clear();
    fmt::format_to(std::back_inserter(thinned_thread_), "{} of {}", thread.name,
                   base_name(thread.process.path));
    return state.held.add_thinned(record.cost_class, time_ns, weight_ns);
  }

  ++samples_;
  state.is_active = true;
  LatestSample& latest = state.latest;
  latest.stack = unwind_sample(sample, state);
  if (sample.labels != latest.label_bytes) {
    latest.label_bytes = sample.labels;
    latest.labels = intern_labels(latest.label_bytes);
  }
  state.held.add(record.cost_class,
                 Sample{time_ns, weight_ns, thread.id, latest.stack, latest.labels,
                        sample.weight.in_kernel ? SampleState::kernel : SampleState::user});
  state.held.write_settled(rows_, thread.weigher.paid_ahead_ns());
}

StackId ProfileRecorder::unwind_sample(const capture::CapturedSample& sample, ThreadState& state) {
  const capture::CapturedThread& thread = *sample.thread;
  const int64_t time_ns = sample.record.time_ns;
  unwinding::Snapshot snapshot = snapshot_of(sample, std::exchange(state.unchanged_from, 0));
  state.outline.apply(sample.record, snapshot);
  const StackId stack = stack_of(thread.process, snapshot, time_ns, state.memo);

  // The checker's unwinders read other words than ours, so they could not use an outline.
  const unwinding::AddressSpace& space = stacks_.mappings(thread.process.id).at(time_ns);
  if (stacks_.checker() == nullptr && !thread.ending &&
      state.outline.review(outline_unwinder_, space, snapshot, stacks_.last_options(), state.memo.calls,
                           time_ns))
    thread.publish_outline(state.outline.generation(), state.outline.words());

  state.foreign_stacks.review(thread, snapshot, state.memo.calls);

  unwinding::Truncation truncation = state.memo.calls.truncation;
  if (truncation == unwinding::Truncation::none) return stack;
  if ((sample.record.flags & shared::kTooDeep) != 0) truncation = unwinding::Truncation::too_deep;
  ++(state.memo.calls.beyond_gap != 0 ? gaps_ : truncated_)[unwinding::describe(truncation)];
  return stack;
}

StackId ProfileRecorder::stack_of(const capture::CapturedProcess& process,
                                  const unwinding::Snapshot& snapshot, int64_t time_ns, StackMemo& memo) {
  if (const std::optional<MapsReading> maps = stacks_.unwind(process, snapshot, time_ns, memo)) {
    // The maps are later than the snapshot, and may show other code at its addresses. The unload that came
    // between is in a ring by now.
    record(capture_.read_new_events(process));
    stacks_.apply_maps(process, *maps, time_ns, memo);
  }
  return stacks_.finish(process, snapshot, time_ns, memo);
}

void ProfileRecorder::add_to(Totals& totals) const {
  Summary& summary = totals.summary;
  if (summary.command.empty()) summary.command = first_command_;
  summary.truncated = truncated_;
  for (const auto& [cause, count] : gaps_) summary.counters["stacks with a gap: " + cause] = count;
  if (thinned_ != 0) summary.counters[kThinnedCounter] = thinned_;
  totals.samples = samples_;
  totals.thinned_thread = thinned_thread_;
}

LabelSetId ProfileRecorder::intern_labels(std::string_view bytes) {
  const LabelSet labels = capture::parse_labels(bytes);
  if (labels.empty()) return kNone;
  // Forgetting only costs a second row for a set that comes back.
  if (label_sets_.size() >= kMaxLabelSets)
    forgotten_label_sets_ += static_cast<LabelSetId>(std::exchange(label_sets_, {}).size());
  const auto [index, is_new] = label_sets_.intern(labels);
  if (is_new) rows_.put(forgotten_label_sets_ + index, labels);
  return forgotten_label_sets_ + index;
}

}  // namespace prof::recording
