#include "collector/recording/profile_recorder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "collector/base/text.h"
#include "collector/base/units.h"
#include "collector/capture/process_files.h"
#include "collector/capture/region_reader.h"
#include "collector/capture/system_clocks.h"

namespace prof {
namespace {

// These two bound the memory that a program can make us use.
constexpr uint32_t kMaxSpanDepth = 1024;
constexpr size_t kMaxLabelSets = 1 << 16;

Snapshot snapshot_of(RecordedThread& thread, const ParsedSample& sample) {
  Snapshot snapshot;
  for (unsigned i = 0; i < kRegisterCount; ++i) snapshot.registers.set(i, sample.record.registers[i]);
  const std::span<const std::byte> image = thread.stack.bytes_from(sample.record.image_start);
  snapshot.stack = {{thread.stack.top() - image.size()}, image};
  snapshot.foreign_stack = {{sample.record.foreign_start}, sample.foreign_stack};
  snapshot.stack_top = {thread.stack.top()};
  snapshot.unchanged_from = {thread.stack.take_unchanged_from()};
  state_of(thread).outline.apply(sample.record, snapshot);
  return snapshot;
}

// The copy of a foreign stack starts small, because its end is unknown.
void ask_for_more_foreign_stack(shared::ThreadSlot& slot, size_t copied) {
  const uint32_t asked =
      std::max(slot.foreign_bytes.load(std::memory_order_relaxed), shared::kDefaultForeignBytes);
  if (copied + shared::kPageBytes >= asked && asked < shared::kMaxForeignBytes) {
    slot.foreign_bytes.store(2 * asked, std::memory_order_relaxed);
  }
}

// The slot's name counts only when it changes, because /proc may have told a later one.
bool take_slot_name(const RecordedThread& thread) {
  ThreadState& state = state_of(thread);
  std::string name(thread.slot.name, sizeof thread.slot.name);
  name.resize(std::strlen(name.c_str()));
  if (name == state.slot_name) return false;
  state.name = state.slot_name = name;
  return true;
}

}  // namespace

void ProfileRecorder::on_process_start(RecordedProcess& process, const RecordedProcess* forked_from) {
  auto state = std::make_unique<ProcessState>();
  if (forked_from != nullptr)
    state->mappings = MappingHistory(state_of(*forked_from).mappings.at(process.start_ns));
  process.state = std::move(state);
  if (process.id == 0) first_command_ = process.arguments;
  put_process(process, process.start_ns);
}

void ProfileRecorder::on_process_end(RecordedProcess& process) {
  if (state_of(process).jit != kNone) symbolizer_.end_jit(state_of(process).jit);
  put_process(process, process.end_ns);
}

void ProfileRecorder::put_process(const RecordedProcess& process, int64_t end_ns) {
  writer_.put(process.id, Process{process.outer_pid != 0 ? process.outer_pid : process.pid, process.parent,
                                  process.path, process.arguments, window_.profile_time(process.start_ns),
                                  window_.profile_time(std::max(process.start_ns, end_ns))});
}

void ProfileRecorder::on_thread_start(RecordedThread& thread) {
  thread.state = std::make_unique<ThreadState>();
  take_slot_name(thread);
  put_thread(thread, thread.start_ns);
  const int64_t start_up_ns = std::exchange(thread.process.start_up_cpu_ns, 0);
  if (start_up_ns > 0 && window_.holds(thread.start_ns)) {
    writer_.append(Sample{window_.profile_time(thread.start_ns), start_up_ns, thread.id,
                          stacks_.extend(kNone, Marker::process_start)});
  }
}

void ProfileRecorder::on_thread_end(RecordedThread& thread, int64_t last_weight_ns) {
  ThreadState& state = state_of(thread);
  if (window_.holds(thread.end_ns) || last_weight_ns < 0) state.held.adjust(last_weight_ns);
  if (window_.holds(thread.end_ns) && (!state.waits || state.waits->counts.turns == 0)) {
    ++unwatched_threads_;
    const int64_t off_cpu_ns = thread.end_ns - thread.start_ns - (thread.latest_cpu_ns - thread.start_cpu_ns);
    unwatched_ns_ = add_cpu_time(unwatched_ns_, std::max<int64_t>(off_cpu_ns, 0));
  }
  for (Span& span : state.open_spans) write_span(std::move(span), thread.end_ns);
  write_so_far(thread, thread.end_ns);
}

void ProfileRecorder::write_so_far(RecordedThread& thread, int64_t now_ns) {
  if (const auto& waits = state_of(thread).waits) waits->settle(now_ns, thread.end_cpu_ns);
  state_of(thread).held.write_all(writer_);
  take_slot_name(thread);
  put_thread(thread, now_ns);
  if (!thread.ending && thread.claim.tid == thread.claim.pid) put_process(thread.process, now_ns);
}

void ProfileRecorder::put_thread(const RecordedThread& thread, int64_t end_ns) {
  writer_.put(thread.id, Thread{thread.process.id, thread.claim.tid, state_of(thread).name,
                                window_.profile_time(thread.start_ns), window_.profile_time(end_ns)});
}

void ProfileRecorder::refresh_name(RecordedThread& thread) {
  ThreadState& state = state_of(thread);
  bool renamed = take_slot_name(thread);
  const RecordedProcess& process = thread.process;
  if (std::exchange(state.may_be_renamed, false) && process.outer_pid == process.pid && process.end_ns == 0) {
    std::string name = read_process_file(process.pid, fmt::format("task/{}/comm", thread.claim.tid));
    if (name.ends_with('\n')) name.pop_back();
    if (!name.empty() && name != state.name) {
      state.name = name;
      renamed = true;
    }
  }
  if (renamed) put_thread(thread, thread.latest_ns);
}

void ProfileRecorder::on_module_load(RecordedProcess& process, const ModuleLoaded& module) {
  MappingHistory& mappings = state_of(process).mappings;
  const CodeMapping mapping = modules_.map(process.proc_id, module);
  // The file may have been opened through /proc before it was deleted.
  const CodeMapping* known = mappings.latest().find(mapping.start);
  if (!mapping.module && known != nullptr && known->module && known->module->build_id() == module.build_id)
    return;
  mappings.load(mapping);
}

void ProfileRecorder::on_module_unload(RecordedProcess& process, int64_t time_ns,
                                       const ModuleUnloaded& range) {
  state_of(process).mappings.unload(time_ns, {range.start}, {range.end});
}

void ProfileRecorder::on_span(RecordedThread& thread, int64_t time_ns, SpanEdge edge) {
  std::vector<Span>& open = state_of(thread).open_spans;
  Span span{thread.id, std::move(edge.name), time_ns, time_ns, edge.phase == shared::SpanPhase::mark};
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
  writer_.append(std::move(span));
}

void ProfileRecorder::on_sample(RecordedThread& thread, const ParsedSample& sample, SampleWeight weight) {
  ThreadState& state = state_of(thread);
  const int64_t time_ns = sample.record.time_ns;
  if (!window_.holds(time_ns)) return;
  if (window_.from_ns != 0) weight.ns = std::min(weight.ns, time_ns - window_.from_ns);
  const uint32_t cost_class = sample.record.cost_class;
  if ((sample.record.flags & shared::kThinned) != 0) {
    ++thinned_;
    thinned_thread_ = fmt::format("{} of {}", state.name, base_name(thread.process.path));
    return state.held.add_thinned(cost_class, window_.profile_time(time_ns), weight.ns);
  }

  ++samples_;
  const Snapshot snapshot = snapshot_of(thread, sample);
  const StackId stack = stacks_.build(thread.process, snapshot, time_ns, state.memo);
  offer_outline(thread, snapshot, time_ns);
  const Truncation truncation = state.memo.calls.truncation;
  if (truncation != Truncation::none) {
    const bool too_deep = (sample.record.flags & shared::kTooDeep) != 0;
    count_truncation(describe(too_deep ? Truncation::too_deep : truncation));
    if (!too_deep && truncation == Truncation::stack_not_copied) {
      ask_for_more_foreign_stack(thread.slot, sample.foreign_stack.size());
    }
  }
  state.held.add(cost_class, Sample{window_.profile_time(time_ns), weight.ns, thread.id, stack,
                                    labels_of(state, sample.labels),
                                    weight.in_kernel ? SampleState::kernel : SampleState::user});
  state.held.write_settled(writer_, thread.weigher.paid_ahead_ns());
  state.may_be_renamed = true;
  state.latest_stack = stack;
}

void ProfileRecorder::offer_outline(RecordedThread& thread, const Snapshot& snapshot, int64_t time_ns) {
  // Other unwinders read other words.
  if (stacks_.checker() != nullptr || thread.ending) return;
  OutlineTracker& outline = state_of(thread).outline;
  const AddressSpace& space = state_of(thread.process).mappings.at(time_ns);
  if (outline.review(outline_unwinder_, space, snapshot, state_of(thread).memo.calls, time_ns))
    thread.process.region->region().publish_outline(thread.slot_index, outline.generation(), outline.words());
}

void ProfileRecorder::add_to(Summary& summary) const {
  constexpr uint64_t kSamplesPerNotablyThinned = 20;
  constexpr int64_t kNotableUnwatchedNs = 50 * kMillisecondNs;
  if (thinned_ != 0) summary.counters["samples left out because the stack was costly to copy"] = thinned_;
  if (thinned_ * kSamplesPerNotablyThinned > samples_) {
    summary.warnings.push_back(
        fmt::format("deep stacks got fewer samples, to keep copying under 5% of a thread's time: {} of {} "
                    "were left out, the last "
                    "in thread {}, and their weight went to the others of that depth",
                    format_count(thinned_), format_count(thinned_ + samples_), thinned_thread_));
  }
  if (!summary.wall || unwatched_threads_ == 0) return;
  summary.counters["threads that ended before their waits were looked at"] = unwatched_threads_;
  if (unwatched_ns_ >= kNotableUnwatchedNs) {
    summary.warnings.push_back(
        fmt::format("{} of waiting time is missing, of {} that ended before the collector looked",
                    format_duration(unwatched_ns_), format_count(unwatched_threads_, "thread", "threads")));
  }
}

LabelSetId ProfileRecorder::labels_of(ThreadState& state, std::span<const std::byte> labels) {
  const std::string_view bytes(reinterpret_cast<const char*>(labels.data()), labels.size());
  if (bytes != state.label_bytes) {
    state.label_bytes = bytes;
    state.labels = intern_labels(parse_labels(labels));
  }
  return state.labels;
}

LabelSetId ProfileRecorder::intern_labels(LabelSet labels) {
  if (labels.empty()) return kNone;
  // Forgetting only costs a second row for a set that comes back.
  if (label_sets_.size() >= kMaxLabelSets) label_sets_.clear();
  const auto [entry, is_new] = label_sets_.try_emplace(std::move(labels), next_label_set_);
  if (is_new) writer_.put(next_label_set_++, entry->first);
  return entry->second;
}

}  // namespace prof
