#include "collector/profile/file/assembler.h"

#include <algorithm>
#include <iterator>
#include <type_traits>

#include "collector/base/units.h"
#include "collector/profile/file/upgrade.h"

namespace prof::inline profile {
namespace {

// Views work on stacks with their inline frames spelled out. Heavily inlined C++ averages under 10 a node.
constexpr uint64_t kMostFramesPerNode = 32;
constexpr uint64_t kFreeFrames = 4'000'000;

template <class Row>
Row placeholder_row() {
  if constexpr (std::is_same_v<Row, Function>) return {.name = "[unknown]", .named = false};
  return {};
}

// Points references that are kNone at one row, which it adds to the table when first needed.
template <class Row>
class StandIn {
 public:
  StandIn(std::vector<Row>& table, Row row) : table_(table), row_(std::move(row)) {}

  void supply(uint32_t& reference) {
    if (reference != kNone) return;
    if (id_ == kNone) {
      id_ = static_cast<uint32_t>(table_.size());
      table_.push_back(row_);
    }
    reference = id_;
  }

  uint32_t id() const { return id_; }

 private:
  std::vector<Row>& table_;
  Row row_;
  uint32_t id_ = kNone;
};

void break_parent_cycles(std::vector<Process>& processes) {
  std::vector<ProcessId> reached_from(processes.size(), kNone);
  for (ProcessId start = 0; start < processes.size(); ++start) {
    for (ProcessId id = start; id != kNone && reached_from[id] == kNone; id = processes[id].parent) {
      reached_from[id] = start;
      ProcessId& parent = processes[id].parent;
      if (parent != kNone && reached_from[parent] == start) parent = kNone;
    }
  }
}

// In a cut file, threads and processes that were still running have no end.
void extend_lifetimes(Profile& profile) {
  const auto extend_to = [&](const auto& row) {
    Thread& thread = profile.threads[row.thread];
    for (int64_t* end :
         {&thread.end_ns, &profile.processes[thread.process].end_ns, &profile.summary.duration_ns}) {
      *end = std::max(*end, row.time_ns);
    }
  };
  std::ranges::for_each(profile.samples, extend_to);
  std::ranges::for_each(profile.heap, extend_to);
}

void check_frame_count(const Profile& profile) {
  uint64_t frames = 0;
  for (const StackNode& node : profile.stacks) frames += profile.locations[node.location].frames.size();
  if (frames > kFreeFrames + kMostFramesPerNode * profile.stacks.size()) {
    throw Error("its stacks hold too many inline frames");
  }
}

}  // namespace

std::optional<std::span<Sample>> SampleRepair::apply(std::span<Sample> samples) const {
  size_t kept = 0;
  for (Sample& sample : samples) {
    if (sample.metric >= metrics.size() || metrics[sample.metric] == kNone) continue;
    Sample& repaired = samples[kept++];
    if (&repaired != &sample) repaired = sample;
    repaired.metric = static_cast<MetricId>(metrics[repaired.metric]);
    if (repaired.thread == kNone) repaired.thread = unknown_thread;
    if (repaired.stack == kNone) repaired.stack = unknown_stack;
    if (repaired.thread >= threads || repaired.stack >= stacks ||
        schema::to_reference(repaired.labels) > label_sets || repaired.value < 0)
      return std::nullopt;
  }
  return samples.first(kept);
}

void ProfileAssembler::add(Chunk chunk) {
  check_stacks_and_weights(chunk);
  make_room_for_ids(chunk);

  Summary& summary = profile_.summary;
  if (chunk.summary) {
    chunk.summary->command = std::move(summary.command);
    summary = std::move(*chunk.summary);
  }
  if (chunk.command) summary.command = std::move(*chunk.command);
  summary.finished = chunk.finished;
  const auto define = [](uint32_t, auto& table, auto& definitions) {
    for (auto& [id, row] : definitions) table[id] = std::move(row);
  };
  for_each_table(define, profile_, chunk);
  profile_.stacks.insert(profile_.stacks.end(), chunk.stacks.begin(), chunk.stacks.end());
  if (kept_ == KeptSamples::all) {
    profile_.samples.insert(profile_.samples.end(), chunk.samples.begin(), chunk.samples.end());
  } else {
    totals_.add(chunk.samples);
  }
  std::ranges::move(chunk.spans, std::back_inserter(profile_.spans));
  std::ranges::copy(chunk.heap, std::back_inserter(profile_.heap));
  std::ranges::copy(chunk.resident, std::back_inserter(profile_.resident));
}

void ProfileAssembler::check_stacks_and_weights(const Chunk& chunk) {
  if (!chunk.stacks.empty() && chunk.first_stack != profile_.stacks.size()) throw Error("stacks are missing");
  const size_t stack_count = profile_.stacks.size() + chunk.stacks.size();
  int64_t total = total_value_;
  for (const Sample& sample : chunk.samples) {
    if (sample.stack != kNone && sample.stack >= stack_count) throw Error("a sample's stack is not defined");
    if (sample.value < 0 || sample.value > 4 * schema::kLongestNs - total)
      throw Error("a weight is out of range");
    total += sample.value;
  }
  for (const HeapChange& change : chunk.heap) {
    if (change.stack != kNone && change.stack >= stack_count) throw Error("a block's stack is not defined");
    const double blocks = std::max<double>(change.allocated, change.live);
    const double bytes =
        (blocks + 1) * (static_cast<double>(change.size) + 1) / sampling_chance(change.size, change.interval);
    if (bytes >= static_cast<double>(4 * schema::kLongestNs - total)) throw Error("a size is out of range");
    total += static_cast<int64_t>(bytes);
  }
  total_value_ = total;
}

template <class Row>
void ProfileAssembler::make_room(std::vector<Row>& table, uint32_t id) {
  if (id == kNone || id < table.size()) return;
  // Twice, for a placeholder gains a frame later, and a growing vector keeps spare room.
  budget_.spend((id + 1 - table.size()) * 2 * sizeof(Row));
  table.resize(id + 1, placeholder_row<Row>());
}

void ProfileAssembler::make_room_for_ids(const Chunk& chunk) {
  const auto make_room_for_rows = [this](uint32_t, auto& table, const auto& definitions) {
    if (definitions.empty()) return;
    const uint32_t last =
        std::ranges::max_element(definitions, {}, [](auto& row) { return row.first; })->first;
    if (last == kNone) throw Error("an id is out of range");
    make_room(table, last);
  };
  for_each_table(make_room_for_rows, profile_, chunk);

  for (const auto& [id, function] : chunk.functions) make_room(profile_.modules, function.module);
  for (const auto& [id, location] : chunk.locations) {
    make_room(profile_.modules, location.module);
    for (const SourceFrame& frame : location.frames) make_room(profile_.functions, frame.function);
  }
  for (const auto& [id, process] : chunk.processes) make_room(profile_.processes, process.parent);
  for (const auto& [id, thread] : chunk.threads) make_room(profile_.processes, thread.process);
  for (const StackNode& node : chunk.stacks) make_room(profile_.locations, node.location);
  for (const Span& span : chunk.spans) make_room(profile_.threads, span.thread);
  for (const ResidentMemory& reading : chunk.resident) make_room(profile_.processes, reading.process);
  for (const HeapChange& change : chunk.heap) {
    make_room(profile_.threads, change.thread);
    make_room(profile_.label_sets, change.labels);
  }
  uint32_t threads = 0;
  uint32_t label_sets = 0;
  for (const Sample& sample : chunk.samples) {
    threads = std::max(threads, schema::to_reference(sample.thread));
    label_sets = std::max(label_sets, schema::to_reference(sample.labels));
  }
  make_room(profile_.threads, schema::from_reference(threads));
  make_room(profile_.label_sets, schema::from_reference(label_sets));
}

// Leaves out the metrics that have no name, and the samples that have no metric.
void ProfileAssembler::skip_unknown_metrics() {
  std::vector<uint32_t>& ids = repair_.metrics;
  for (Metric& metric : std::exchange(profile_.metrics, {})) {
    metric.includes = metric.includes < ids.size() ? ids[metric.includes] : kNone;
    const bool known = !metric.name.empty() && ids.size() < schema::kUnknownMetric;
    ids.push_back(known ? static_cast<uint32_t>(profile_.metrics.size()) : kNone);
    if (known) profile_.metrics.push_back(std::move(metric));
  }
  // Every view opens on CPU time unless it is asked otherwise.
  const Metric cpu = time_metrics(false)[kCpuMetric];
  if (std::ranges::count(profile_.metrics, cpu.name, &Metric::name) == 0) profile_.metrics.push_back(cpu);
  const auto is_unknown = [&](const Sample& sample) {
    return sample.metric >= ids.size() || ids[sample.metric] == kNone;
  };
  uint64_t skipped = 0;
  for (size_t index = 0; index < profile_.samples.size(); ++index) {
    if (is_unknown(profile_.samples[index]))
      skipped += kept_ == KeptSamples::all ? 1 : totals_.counts()[index];
  }
  std::erase_if(profile_.samples, is_unknown);
  for (Sample& sample : profile_.samples) sample.metric = static_cast<MetricId>(ids[sample.metric]);
  if (skipped == 0) return;
  profile_.summary.warnings.push_back("left out " + format_count(skipped, "sample", "samples") +
                                      " of a kind that needs a newer prof");
}

// Each step may add a row with a reference that a later step supplies.
void ProfileAssembler::supply_missing_rows() {
  StandIn<Thread> unknown_thread(profile_.threads, {});
  StandIn<Process> unknown_process(profile_.processes, {});
  StandIn<StackNode> unknown_stack(profile_.stacks, {});
  StandIn<Location> unknown_location(profile_.locations, {});
  StandIn<Function> unknown_function(profile_.functions, placeholder_row<Function>());
  for (Sample& sample : profile_.samples) {
    unknown_thread.supply(sample.thread);
    unknown_stack.supply(sample.stack);
  }
  for (Span& span : profile_.spans) unknown_thread.supply(span.thread);
  for (HeapChange& change : profile_.heap) {
    unknown_thread.supply(change.thread);
    unknown_stack.supply(change.stack);
  }
  for (ResidentMemory& reading : profile_.resident) unknown_process.supply(reading.process);
  for (Thread& thread : profile_.threads) unknown_process.supply(thread.process);
  for (StackNode& node : profile_.stacks) unknown_location.supply(node.location);
  for (Location& location : profile_.locations) {
    if (location.frames.empty()) location.frames.emplace_back();
    for (SourceFrame& frame : location.frames) unknown_function.supply(frame.function);
  }
  repair_.unknown_thread = unknown_thread.id();
  repair_.unknown_stack = unknown_stack.id();
  repair_.threads = profile_.threads.size();
  repair_.stacks = profile_.stacks.size();
  repair_.label_sets = profile_.label_sets.size();
}

Profile ProfileAssembler::finish() {
  if (kept_ == KeptSamples::totals) profile_.samples = totals_.totals();
  if (profile_.metrics.empty()) upgrade_first_format(profile_);
  skip_unknown_metrics();
  supply_missing_rows();
  check_frame_count(profile_);
  break_parent_cycles(profile_.processes);
  order_by_time(profile_);
  if (!profile_.summary.finished) extend_lifetimes(profile_);
  return std::move(profile_);
}

}  // namespace prof::inline profile
