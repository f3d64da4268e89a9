// Events, and the rows of threads and processes. Samples are in profile_recorder_samples.cpp.
#include "collector/recording/profile_recorder.h"

#include <fmt/format.h>

#include <utility>

#include "collector/base/overloaded.h"

namespace prof::recording {
namespace {

// These two bound the memory that a program can make us use.
constexpr uint32_t kMaxSpanDepth = 1024;
constexpr size_t kMaxLabelSets = 1 << 16;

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
                   heap_.start_process(event.process, std::move(started.frees));
                   if (event.process == 0) first_command_ = started.process.arguments;
                   put(event.process, std::move(started.process));
                 },
                 [&](capture::ProcessRevised& revised) { put(event.process, std::move(revised.process)); },
                 [&](capture::ProcessEnded& ended) {
                   stacks_.end_process(event.process);
                   heap_.end_process(event.process);
                   put(event.process, std::move(ended.process));
                 },
                 [&](capture::ThreadStarted& started) { start_thread(event.thread, std::move(started)); },
                 [&](capture::ThreadRenamed& renamed) { put(event.thread, std::move(renamed.thread)); },
                 [&](capture::ThreadEnded& ended) { end_thread(event.thread, std::move(ended)); },
                 [&](capture::ModuleFileSent& sent) { stacks_.offer_file(std::move(sent)); },
                 [&](capture::ModuleLoaded& module) {
                   look_for_interpreter(event.process, {stacks_.load(event.process, event.proc_id, module),
                                                        module.tls_module});
                 },
                 [&](capture::ModuleUnloaded& range) {
                   stacks_.mappings(event.process).unload(event.time_ns, {range.start}, {range.end});
                 },
                 [&](capture::FramesRegistered& frames) {
                   stacks_.register_frames(event.process, frames, event.time_ns);
                 },
                 [&](capture::SpanEdge& edge) { record_span(event.thread, event.time_ns, std::move(edge)); },
                 [&](capture::MemoryRead& read) {
                   write_resident(event.process, event.time_ns, read.resident_bytes);
                 },
             },
             event.what);
}

void ProfileRecorder::look_for_interpreter(ProcessId process, const interpreters::LoadedFile& file) {
  if (!reads_interpreters_ || !file.mapping.module) return;
  const auto [interpreter, unsupported] = interpreters::recognise(file);
  if (!unsupported.empty())
    unread_interpreters_.insert(
        fmt::format("prof cannot read the frames of {} ({}), so its stacks are native only", unsupported,
                    stacks_.name_of(file.mapping)));
  if (!interpreter) return;
  if (const std::optional<uint32_t> index = capture_.publish_interpreter(process, interpreter->layout()))
    return stacks_.add_interpreter(process, *index, interpreter);
  unread_interpreters_.insert(
      fmt::format("a program and its forks loaded over {} interpreters, so the stacks of {} are native only",
                  shared::kMaxLayouts, stacks_.name_of(file.mapping)));
}

void ProfileRecorder::start_thread(ThreadId id, capture::ThreadStarted started) {
  const int64_t start_ns = started.thread.start_ns;
  threads_[id].process = started.thread.process;
  put(id, std::move(started.thread));
  if (started.start_up_cpu_ns <= 0 || !window_.holds(start_ns)) return;
  rows_.append(Sample{window_.profile_time(start_ns), started.start_up_cpu_ns, id,
                      stacks_.extend(kNone, Marker::process_start)});
}

void ProfileRecorder::end_thread(ThreadId id, capture::ThreadEnded ended) {
  ThreadState& state = threads_.at(id);
  const int64_t end_ns = ended.thread.end_ns;
  write_unplaced_weight(id, state, end_ns);
  const bool counts = window_.holds(end_ns) || ended.last_weight_ns < 0;
  if (const int64_t rest_ns = state.held.write_last(rows_, counts ? ended.last_weight_ns : 0);
      rest_ns > 0 && state.latest.time_ns != 0) {
    const LatestSample& latest = latest_sample(id);
    rows_.append(Sample{window_.profile_time(end_ns), rest_ns, id, latest.stack, latest.labels});
  }
  for (Span& span : state.open_spans) write_span(std::move(span), end_ns);
  heap_.end_thread(id, ended.thread);
  put(id, std::move(ended.thread));
  threads_.erase(id);
  last_ended_ = std::max(last_ended_, {end_ns, id});
}

void ProfileRecorder::write_unplaced_weight(ThreadId id, ThreadState& state, int64_t time_ns) {
  const int64_t weight_ns = state.held.take_unplaced_weight();
  if (weight_ns <= 0) return;
  ++truncated_["the thread's samples were left out"];
  rows_.append(
      Sample{window_.profile_time(time_ns), weight_ns, id, stacks_.extend(kNone, Marker::truncated)});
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
    if (which == Threads::all) write_unplaced_weight(thread->id, state, now_ns);
    state.held.write_all(rows_, thread->weigher.paid_ahead_ns());
    put(thread->id, thread->describe(now_ns));
  }
}

void ProfileRecorder::write_resident(ProcessId process, int64_t time_ns, uint64_t bytes) {
  if (bytes != 0 && window_.holds(time_ns))
    rows_.append(ResidentMemory{window_.profile_time(time_ns), process, bytes});
}

void ProfileRecorder::end_generation(symbols::Symbolizer::Task after_last_names) {
  carried_stacks_ = stacks_.begin_generation(std::move(after_last_names), heap_.live_stacks());
}

void ProfileRecorder::begin_generation(int64_t now_ns, bool sampled) {
  const bool was_idle = std::exchange(is_idle_, !sampled);
  // Nothing wakes a recording during its delay.
  if (is_idle_ || was_idle) window_.from_ns = is_idle_ ? INT64_MAX : now_ns;
  std::unordered_map<ProcessId, ThreadId> thread_of;
  for (auto& [id, state] : threads_) {
    state.memo.nodes.clear();
    state.latest.stack = state.latest.labels = kNone;
    if (is_idle_) state.latest = {};
    if (is_idle_) state.held = {};
    state.held.forget_stacks();
    state.last_allocation = {};
    thread_of[state.process] = id;
  }
  label_sets_ = {};
  forgotten_label_sets_ = 0;
  write_so_far(now_ns, Threads::all);
  for (const capture::CapturedProcess* process : capture_.processes())
    write_resident(process->id, now_ns, process->memory.resident_bytes);
  heap_.begin_generation(
      now_ns, window_.holds(now_ns),
      {std::exchange(carried_stacks_, {}), [this](const std::string& bytes) { return intern_labels(bytes); },
       [this](ThreadId id, const Thread& row) { put(id, row); },
       [&](ProcessId process) { return thread_of.try_emplace(process, kNone).first->second; }});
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

void ProfileRecorder::add_to(Totals& totals) const {
  Summary& summary = totals.summary;
  if (summary.command.empty()) summary.command = first_command_;
  summary.truncated = truncated_;
  summary.counters.insert(flaws_.begin(), flaws_.end());
  summary.heap_interval = heap_interval_;
  if (heap_samples_ != 0) summary.counters[kHeapSamplesCounter] = heap_samples_;
  if (sparse_heap_samples_ != 0) summary.counters[kSparseHeapCounter] = sparse_heap_samples_;
  std::ranges::copy(unread_interpreters_, std::back_inserter(summary.warnings));
  if (thinned_ != 0) summary.counters[kThinnedCounter] = thinned_;
  if (shed_ != 0) summary.counters[kShedCounter] = shed_;
  if (shared_samples_ != 0) summary.counters[kSharedCounter] = shared_samples_;
  totals.samples = samples_;
  totals.thinned_thread = thinned_thread_;
}

LabelSetId ProfileRecorder::intern_labels(std::string_view bytes) {
  const LabelSet labels = capture::parse_labels(bytes);
  if (labels.empty()) return kNone;
  const std::lock_guard lock(mutex_);
  // Forgetting only costs a second row for a set that comes back.
  if (label_sets_.size() >= kMaxLabelSets)
    forgotten_label_sets_ += static_cast<LabelSetId>(std::exchange(label_sets_, {}).size());
  const auto [index, is_new] = label_sets_.intern(labels);
  if (is_new) rows_.put(forgotten_label_sets_ + index, labels);
  return forgotten_label_sets_ + index;
}

}  // namespace prof::recording
