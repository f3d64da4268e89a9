#include "collector/recording/output/segment.h"

#include <algorithm>

#include "collector/base/error.h"

namespace prof::recording {
namespace {

// Each generation may add its own, and a file that is never rotated has any number of generations.
constexpr size_t kMostNameWarnings = 32;
// A module that is forgotten and comes back is a second module.
constexpr size_t kModulesWorthForgetting = 4096;

uint32_t renumber(uint32_t id, std::vector<uint32_t>& ids, uint32_t& count) {
  if (id == kNone) return kNone;
  if (id >= ids.size()) ids.resize(id + 1, kNone);
  if (ids[id] == kNone) ids[id] = count++;
  return ids[id];
}

}  // namespace

uint32_t Segment::LastingIds::find(uint32_t id) {
  if (const auto recent = recent_.find(id); recent != recent_.end()) return recent->second;
  auto older = older_.extract(id);
  return older ? recent_.insert(std::move(older)).position->second : kNone;
}

uint32_t Segment::LastingIds::operator()(uint32_t id) {
  if (id == kNone) return kNone;
  const uint32_t known = find(id);
  return known != kNone ? known : recent_[id] = count_++;
}

void Segment::add(const Batch& batch) {
  GenerationIds& ids = generations_[batch.generation];
  if (batch.totals) {
    add_totals(batch);
    add_activity(batch.rows, ids);
  }
  add_names(batch.rows, ids);
}

void Segment::add_names(const Chunk& rows, GenerationIds& ids) {
  for (const auto& [id, module] : rows.modules) pending_.modules.emplace_back(modules_(id), module);
  for (auto [id, function] : rows.functions) {
    function.module = modules_(function.module);
    pending_.functions.emplace_back(renumber(id, ids.functions, function_count_), std::move(function));
  }
  for (auto [id, location] : rows.locations) {
    location.module = modules_(location.module);
    for (SourceFrame& frame : location.frames)
      frame.function = renumber(frame.function, ids.functions, function_count_);
    pending_.locations.emplace_back(renumber(id, ids.locations, location_count_), std::move(location));
  }
  has_news_ = has_news_ || !rows.modules.empty() || !rows.locations.empty();
}

void Segment::add_activity(const Chunk& rows, GenerationIds& ids) {
  for (auto [id, process] : rows.processes) {
    process.parent = processes_.find(process.parent);
    process.start_ns = own_time(process.start_ns);
    process.end_ns = own_time(process.end_ns);
    pending_.processes.emplace_back(processes_(id), std::move(process));
  }
  for (auto [id, thread] : rows.threads) {
    thread.process = processes_(thread.process);
    thread.start_ns = own_time(thread.start_ns);
    thread.end_ns = own_time(thread.end_ns);
    pending_.threads.emplace_back(threads_(id), std::move(thread));
  }
  for (const auto& [id, labels] : rows.label_sets)
    pending_.label_sets.emplace_back(renumber(id, ids.label_sets, label_set_count_), labels);

  const size_t stack_count = pending_.first_stack + pending_.stacks.size();
  if (stack_count + rows.stacks.size() >= kNone) throw Error("it has 4 billion stacks; record with --rotate");
  if (ids.first_stack == kNone) ids.first_stack = static_cast<StackId>(stack_count);
  const auto own_stack = [&](StackId stack) { return stack != kNone ? ids.first_stack + stack : kNone; };
  for (const StackNode& node : rows.stacks)
    pending_.stacks.push_back(
        {own_stack(node.parent), renumber(node.location, ids.locations, location_count_)});

  for (const Sample& sample : rows.samples) {
    if (sample.metric == kWallMetric && !start_.wall) continue;
    pending_.samples.push_back(
        {own_time(sample.time_ns), sample.value, threads_(sample.thread), own_stack(sample.stack),
         renumber(sample.labels, ids.label_sets, label_set_count_), sample.state, sample.metric});
  }
  for (HeapChange change : rows.heap) {
    change.time_ns = own_time(change.time_ns);
    change.thread = threads_(change.thread);
    change.stack = own_stack(change.stack);
    change.labels = renumber(change.labels, ids.label_sets, label_set_count_);
    pending_.heap.push_back(change);
  }
  for (const ResidentMemory& reading : rows.resident)
    pending_.resident.push_back({own_time(reading.time_ns), processes_(reading.process), reading.bytes});
  // A span belongs to the segment in which it ends, and keeps its length.
  for (const Span& span : rows.spans) {
    pending_.spans.push_back({threads_(span.thread), span.name, span.start_ns - start_.time_ns,
                              span.end_ns - start_.time_ns, span.instant});
  }
}

void Segment::add_totals(const Batch& batch) {
  if (std::exchange(counted_generation_, batch.generation) != batch.generation) {
    earlier_totals_ = totals_;
    processes_.age();
    threads_.age();
    if (modules_.recent_count() > kModulesWorthForgetting) modules_.age();
  }
  totals_ = batch.totals->after(earlier_totals_);
  end_ns_ = batch.time_ns;
  has_news_ = summary_changed_ = true;
}

void Segment::end_generation(Generation generation, const std::vector<std::string>& name_warnings) {
  generations_.erase(generation);
  for (const std::string& line : name_warnings) {
    if (name_warnings_.size() >= kMostNameWarnings || std::ranges::count(name_warnings_, line) != 0) continue;
    name_warnings_.push_back(line);
    has_news_ = summary_changed_ = true;
  }
}

Chunk Segment::take() {
  totals_.summary.wall = start_.wall;
  if (!std::exchange(has_metrics_, summary_changed_ || has_metrics_)) {
    MetricId id = 0;
    for (Metric& metric : recorded_metrics(totals_.summary))
      pending_.metrics.emplace_back(id++, std::move(metric));
  }
  if (std::exchange(summary_changed_, false)) {
    Summary& summary = pending_.summary.emplace(totals_.conclude());
    summary.start_unix_ns = start_.unix_ns;
    summary.duration_ns = own_time(end_ns_);
    summary.warnings.insert(summary.warnings.end(), name_warnings_.begin(), name_warnings_.end());
    if (summary.command != command_) pending_.command = command_ = summary.command;
  }
  has_news_ = false;
  const auto next_stack = static_cast<StackId>(pending_.first_stack + pending_.stacks.size());
  return std::exchange(pending_, {.first_stack = next_stack});
}

}  // namespace prof::recording
