#include "collector/profile/merger.h"

#include <algorithm>

#include "collector/base/error.h"

namespace prof::inline profile {
namespace {

uint32_t renumbered(const std::vector<uint32_t>& ids, uint32_t id) { return id == kNone ? kNone : ids[id]; }

template <class Number>
void add_checked(Number& sum, Number amount) {
  if (__builtin_add_overflow(sum, amount, &sum)) throw Error("the merged times or counts would overflow");
}

void add_counts(std::map<std::string, uint64_t>& sums, const std::map<std::string, uint64_t>& counts) {
  for (const auto& [cause, count] : counts) add_checked(sums[cause], count);
}

template <class Row>
Row shifted(Row row, int64_t ns) {
  add_checked(row.start_ns, ns);
  add_checked(row.end_ns, ns);
  return row;
}

}  // namespace

void ProfileMerger::warn(const std::string& warning) {
  std::vector<std::string>& warnings = merged_.summary.warnings;
  if (std::ranges::find(warnings, warning) == warnings.end()) warnings.push_back(warning);
}

std::vector<ModuleId> ProfileMerger::add_modules(const Profile& profile) {
  std::vector<ModuleId> ids;
  ids.reserve(profile.modules.size());
  for (const Module& module : profile.modules) {
    const auto [id, is_new] = builds_.intern({module.path, module.build_id});
    ids.push_back(id);
    if (!is_new) continue;
    if (std::ranges::count(merged_.modules, module.path, &Module::path) > 0)
      warn("the merged profiles ran different builds of " + module.path);
    merged_.modules.push_back(module);
  }
  return ids;
}

std::vector<StackId> ProfileMerger::add_stacks(const Profile& profile) {
  const std::vector<ModuleId> module_ids = add_modules(profile);
  std::vector<FunctionId> function_ids;
  for (Function function : profile.functions) {
    function.module = renumbered(module_ids, function.module);
    function_ids.push_back(functions_.id(function));
  }
  std::vector<LocationId> location_ids;
  for (Location location : profile.locations) {
    location.module = renumbered(module_ids, location.module);
    for (SourceFrame& frame : location.frames) frame.function = function_ids[frame.function];
    location_ids.push_back(locations_.id(location));
  }
  std::vector<StackId> stack_ids;
  for (const StackNode& node : profile.stacks)
    stack_ids.push_back(stacks_.id({renumbered(stack_ids, node.parent), location_ids[node.location]}));
  return stack_ids;
}

void ProfileMerger::add_activity(const Profile& profile, int64_t start_ns) {
  const auto first_process = static_cast<ProcessId>(merged_.processes.size());
  const auto first_thread = static_cast<ThreadId>(merged_.threads.size());
  for (Process process : profile.processes) {
    if (process.parent != kNone) process.parent += first_process;
    merged_.processes.push_back(shifted(std::move(process), start_ns));
  }
  for (Thread thread : profile.threads) {
    thread.process += first_process;
    merged_.threads.push_back(shifted(std::move(thread), start_ns));
  }
  for (Span span : profile.spans) {
    span.thread += first_thread;
    merged_.spans.push_back(shifted(std::move(span), start_ns));
  }
  std::vector<uint32_t> metric_ids;
  for (Metric metric : profile.metrics) {
    metric.includes = renumbered(metric_ids, metric.includes);
    metric_ids.push_back(metrics_.id(metric));
    if (metrics_.size() >= UINT16_MAX) throw Error("the merged profile would have too many metrics");
  }
  std::vector<LabelSetId> label_ids;
  label_ids.reserve(profile.label_sets.size());
  for (const LabelSet& labels : profile.label_sets) label_ids.push_back(label_sets_.id(labels));
  const std::vector<StackId> stack_ids = add_stacks(profile);
  for (Sample sample : profile.samples) {
    add_checked(sample.time_ns, start_ns);
    sample.thread += first_thread;
    sample.stack = stack_ids[sample.stack];
    sample.labels = renumbered(label_ids, sample.labels);
    sample.metric = static_cast<MetricId>(metric_ids[sample.metric]);
    merged_.samples.push_back(sample);
  }
}

void ProfileMerger::add_summary(const Summary& summary, const std::string& name) {
  Summary& sum = merged_.summary;
  if (summary.wall != sum.wall) {
    throw Error(name + " was recorded " + (summary.wall ? "with" : "without") +
                " --wall, unlike the profiles before it");
  }
  if (kind_ == MergeKind::repeats) {
    add_checked(sum.runs, summary.runs);
    add_checked(sum.duration_ns, summary.duration_ns);
    if (summary.command != sum.command)
      warn("runs of different commands were merged as repeats, not as --shards");
  } else {
    if (summary.runs != sum.runs)
      throw Error(name + " holds another number of runs than the shards before it");
    sum.duration_ns = std::max(sum.duration_ns, summary.duration_ns);
  }
  if (summary.clock != sum.clock || summary.frequency_hz != sum.frequency_hz) {
    warn("the merged profiles differ in clock or frequency; the first one's are shown");
  }
  sum.start_unix_ns = std::min(sum.start_unix_ns, summary.start_unix_ns);
  add_checked(sum.cpu_ns, summary.cpu_ns);
  add_checked(sum.collector_cpu_ns, summary.collector_cpu_ns);
  add_counts(sum.lost, summary.lost);
  add_counts(sum.truncated, summary.truncated);
  add_counts(sum.counters, summary.counters);
  for (const Unprofiled& program : summary.unprofiled) {
    const auto known = std::ranges::find_if(sum.unprofiled, [&](const Unprofiled& other) {
      return other.path == program.path && other.reason == program.reason;
    });
    if (known == sum.unprofiled.end()) {
      sum.unprofiled.push_back(program);
    } else {
      add_checked(known->count, program.count);
    }
  }
  for (const Unsampled& gap : summary.unsampled) {
    const auto known = std::ranges::find_if(sum.unsampled, [&](const Unsampled& other) {
      return other.cause == gap.cause && other.program == gap.program && other.thread == gap.thread;
    });
    if (known == sum.unsampled.end()) {
      sum.unsampled.push_back(gap);
    } else {
      add_checked(known->threads, gap.threads);
      add_checked(known->cpu_ns, gap.cpu_ns);
    }
  }
  for (const std::string& warning : summary.warnings) warn(warning);
  sum.timed_out = sum.timed_out || summary.timed_out;
  sum.finished = sum.finished && summary.finished;
}

void ProfileMerger::add(const Profile& profile, const std::string& name) {
  const int64_t start_ns = kind_ == MergeKind::repeats ? merged_.summary.duration_ns : 0;
  if (is_empty_) {
    merged_.summary = profile.summary;
  } else {
    add_summary(profile.summary, name);
  }
  is_empty_ = false;
  add_activity(profile, start_ns);
}

Profile ProfileMerger::finish() {
  merged_.metrics = std::move(metrics_).values();
  merged_.functions = std::move(functions_).values();
  merged_.locations = std::move(locations_).values();
  merged_.stacks = std::move(stacks_).values();
  merged_.label_sets = std::move(label_sets_).values();
  return std::move(merged_);
}

}  // namespace prof::inline profile
