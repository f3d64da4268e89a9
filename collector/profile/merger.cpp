#include "collector/profile/merger.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "collector/profile/summary_sum.h"

namespace prof::inline profile {
namespace {

uint32_t renumbered(const std::vector<uint32_t>& ids, uint32_t id) { return id == kNone ? kNone : ids[id]; }

void move_row(const Placement& to, auto& row) {
  add_checked(row.time_ns, to.start_ns);
  row.thread = to.threads[row.thread];
  row.stack = to.stacks[row.stack];
  row.labels = renumbered(to.label_sets, row.labels);
}

}  // namespace

void Placement::move(Sample& sample) const {
  move_row(*this, sample);
  sample.metric = static_cast<MetricId>(metrics[sample.metric]);
}

void Placement::move(HeapChange& change) const { move_row(*this, change); }

std::vector<ModuleId> ProfileMerger::add_modules(const Profile& profile) {
  std::vector<ModuleId> ids;
  ids.reserve(profile.modules.size());
  for (const Module& module : profile.modules) {
    const auto [id, is_new] = builds_.intern({module.path, module.build_id});
    ids.push_back(id);
    if (!is_new) {
      merged_.modules[id].holds_interpreter |= module.holds_interpreter;
      continue;
    }
    if (std::ranges::count(merged_.modules, module.path, &Module::path) > 0)
      warn("the merged profiles ran different builds of " + module.path);
    merged_.modules.push_back(module);
  }
  return ids;
}

std::vector<StackId> ProfileMerger::add_stacks(Profile& profile) {
  const std::vector<ModuleId> module_ids = add_modules(profile);
  std::vector<FunctionId> function_ids;
  for (Function& function : profile.functions) {
    function.module = renumbered(module_ids, function.module);
    function_ids.push_back(functions_.id(function));
  }
  std::vector<LocationId> location_ids;
  for (Location& location : profile.locations) {
    location.module = renumbered(module_ids, location.module);
    for (SourceFrame& frame : location.frames) frame.function = function_ids[frame.function];
    location_ids.push_back(locations_.id(location));
  }
  std::vector<StackId> stack_ids;
  stack_ids.reserve(profile.stacks.size());
  for (const StackNode& node : profile.stacks)
    stack_ids.push_back(stacks_.id({renumbered(stack_ids, node.parent), location_ids[node.location]}));
  return stack_ids;
}

void ProfileMerger::add(Profile profile, const std::string& name) {
  Part& part = parts_.emplace_back(
      Part{name,
           {std::move(profile.summary), std::move(profile.processes), std::move(profile.threads),
            std::move(profile.spans), std::move(profile.resident)},
           std::move(profile.metrics),
           std::move(profile.samples),
           std::move(profile.heap)});
  for (const LabelSet& labels : profile.label_sets)
    part.placement.label_sets.push_back(label_sets_.id(labels));
  part.placement.stacks = add_stacks(profile);
}

// Copies of one profile, with no other segment of their recording, are asked for as repeats or shards.
void ProfileMerger::keep_copies_apart() {
  std::map<uint64_t, std::vector<Part*>> recordings;
  for (Part& part : parts_) recordings[part.activity.summary.recording].push_back(&part);
  for (const auto& [recording, parts] : recordings) {
    const Summary& first = parts.front()->activity.summary;
    const auto is_copy = [&](const Part* part) {
      const Summary& summary = part->activity.summary;
      return summary.start_unix_ns == first.start_unix_ns && summary.duration_ns == first.duration_ns &&
             summary.gaps == first.gaps;
    };
    if (recording == 0 || parts.size() == 1 || !std::ranges::all_of(parts, is_copy)) continue;
    repeats_.push_back(fmt::format("{} and {} are the same recording, which now counts {} times",
                                   parts[0]->name, parts[1]->name, parts.size()));
    for (Part* part : parts) part->activity.summary.recording = 0;
  }
}

// In the order of their first parts.
std::vector<std::vector<ProfileMerger::Part*>> ProfileMerger::parts_by_run() {
  std::vector<std::vector<Part*>> runs;
  std::map<uint64_t, size_t> run_of;
  for (Part& part : parts_) {
    const uint64_t recording = part.activity.summary.recording;
    const size_t run =
        recording == 0 ? runs.size() : run_of.try_emplace(recording, runs.size()).first->second;
    if (run == runs.size()) runs.emplace_back();
    runs[run].push_back(&part);
  }
  for (std::vector<Part*>& run : runs) {
    std::ranges::stable_sort(run, {}, [](const Part* part) {
      const Summary& summary = part->activity.summary;
      return std::tuple(summary.start_unix_ns, -summary.duration_ns, summary.gaps.size(), !summary.finished);
    });
  }
  if (kind_ == MergeKind::dated)
    std::ranges::stable_sort(runs, {},
                             [](const auto& run) { return run[0]->activity.summary.start_unix_ns; });
  return runs;
}

// Leaves in `parts` those that count.
Activity ProfileMerger::join_segments(std::vector<Part*>& parts) {
  SegmentJoiner joiner;
  for (Part* part : parts) {
    std::optional<SegmentJoiner::Place> place = joiner.add(std::move(part->activity), part->name);
    part->is_repeat = !place;
    if (!place) continue;
    part->placement.start_ns = place->start_ns;
    part->placement.threads = std::move(place->threads);
  }
  const auto is_repeat = [](const Part* part) { return part->is_repeat; };
  if (const auto first = std::ranges::find_if(parts, is_repeat); first != parts.end()) {
    const std::string& name = (*first)->name;
    const size_t others = std::erase_if(parts, is_repeat) - 1;
    repeats_.push_back(fmt::format("left out {}{}: another profile holds the same stretch of the recording",
                                   name, others == 0 ? "" : fmt::format(" and {} more", others)));
  }
  return joiner.finish();
}

// For a run after the first. Returns its start.
int64_t ProfileMerger::add_summary(const Summary& summary, const std::string& name) {
  Summary& sum = merged_.summary;
  const auto check_alike = [&](bool has, bool others_have, const char* option, const char* what) {
    if (has == others_have) return;
    if (mixed_options_ == MixedOptions::refused) {
      throw Error(fmt::format("{} was recorded {} {}, unlike the profiles before it", name,
                              has ? "with" : "without", option));
    }
    warn_once(sum,
              fmt::format("{} was recorded in only some of the runs; the others have CPU time alone", what));
  };
  check_alike(summary.wall, sum.wall, "--wall", "waiting time");
  check_alike(summary.heap_interval != 0, sum.heap_interval != 0, "--heap", "the heap");
  sum.wall = sum.wall || summary.wall;
  sum.heap_interval = std::max(sum.heap_interval, summary.heap_interval);
  int64_t start_ns = 0;
  if (kind_ == MergeKind::shards) {
    if (summary.runs != sum.runs)
      throw Error(name + " holds another number of runs than the shards before it");
  } else {
    start_ns = kind_ == MergeKind::dated ? summary.start_unix_ns - sum.start_unix_ns : sum.duration_ns;
    add_checked(sum.runs, summary.runs);
    if (summary.command != sum.command)
      warn_once(sum, "runs of different commands were merged as repeats, not as --shards");
  }
  sum.duration_ns = std::max(sum.duration_ns, shifted(Stretch{0, summary.duration_ns}, start_ns).end_ns);
  for (const Stretch& gap : summary.gaps) {
    if (sum.gaps.empty() || sum.gaps.back().end_ns <= shifted(gap, start_ns).start_ns)
      sum.gaps.push_back(shifted(gap, start_ns));
  }
  sum.start_unix_ns = std::min(sum.start_unix_ns, summary.start_unix_ns);
  sum.recording = 0;
  add_counts(sum, summary, ThreadsOfSummaries::distinct);
  return start_ns;
}

void ProfileMerger::add_activity(Activity run, int64_t start_ns) {
  const auto first_process = static_cast<ProcessId>(merged_.processes.size());
  const auto first_thread = static_cast<ThreadId>(merged_.threads.size());
  for (Process& process : run.processes) {
    if (process.parent != kNone) process.parent += first_process;
    process.run += merged_.summary.runs - run.summary.runs;
    merged_.processes.push_back(shifted(std::move(process), start_ns));
  }
  for (Thread& thread : run.threads) {
    thread.process += first_process;
    merged_.threads.push_back(shifted(std::move(thread), start_ns));
  }
  for (ResidentMemory reading : run.resident) {
    reading.process += first_process;
    add_checked(reading.time_ns, start_ns);
    merged_.resident.push_back(reading);
  }
  for (Span& span : run.spans) {
    span.thread += first_thread;
    merged_.spans.push_back(shifted(std::move(span), start_ns));
  }
}

void ProfileMerger::add_samples(Part& part) {
  for (Metric& metric : part.metrics) {
    metric.includes = renumbered(part.placement.metrics, metric.includes);
    part.placement.metrics.push_back(metrics_.id(metric));
    if (metrics_.size() >= UINT16_MAX) throw Error("the merged profile would have too many metrics");
  }
  for (Sample& sample : std::exchange(part.samples, {})) {
    part.placement.move(sample);
    merged_.samples.push_back(sample);
  }
  for (HeapChange& change : std::exchange(part.heap, {})) {
    part.placement.move(change);
    merged_.heap.push_back(change);
  }
}

std::vector<std::optional<Placement>> ProfileMerger::take_placements() {
  std::vector<std::optional<Placement>> placements;
  placements.reserve(parts_.size());
  for (Part& part : parts_)
    placements.push_back(part.is_repeat ? std::nullopt : std::optional(std::move(part.placement)));
  return placements;
}

Profile ProfileMerger::finish() {
  size_t samples = 0;
  for (const Part& part : parts_) samples += part.samples.size();
  merged_.samples.reserve(samples);
  keep_copies_apart();
  bool is_first = true;
  for (std::vector<Part*>& parts : parts_by_run()) {
    Activity run = join_segments(parts);
    const int64_t start_ns = is_first ? 0 : add_summary(run.summary, parts.front()->name);
    if (std::exchange(is_first, false)) merged_.summary = run.summary;
    for (Part* part : parts) {
      add_checked(part->placement.start_ns, start_ns);
      for (ThreadId& thread : part->placement.threads)
        thread += static_cast<ThreadId>(merged_.threads.size());
      add_samples(*part);
    }
    add_activity(std::move(run), start_ns);
  }
  for (const std::string& line : warnings_) warn_once(merged_.summary, line);
  for (const std::string& line : repeats_) warn_once(merged_.summary, line);
  order_by_time(merged_);
  merged_.metrics = std::move(metrics_).values();
  merged_.functions = std::move(functions_).values();
  merged_.locations = std::move(locations_).values();
  merged_.stacks = stacks_.values();
  merged_.label_sets = std::move(label_sets_).values();
  return std::move(merged_);
}

}  // namespace prof::inline profile
