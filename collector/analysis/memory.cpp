#include "collector/analysis/memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "collector/analysis/commands.h"
#include "collector/analysis/endings.h"
#include "collector/analysis/frames.h"
#include "collector/analysis/runtimes.h"
#include "collector/base/text.h"
#include "collector/base/units.h"

namespace prof::analysis {
namespace {

constexpr double kNotableHeapError = 0.15;       // of the value; about 45 samples of small blocks
constexpr double kSuggestedHeapError = 0.05;     // what the interval in a hint aims at
constexpr double kNotableOtherMemory = 24e6;     // the code and data of a large program take less
constexpr double kSmallestUsualHeapShare = 0.4;  // of resident memory; malloc doubles the smallest blocks

// Short enough for a line that says much else.
std::string label_of(const Profile& profile, const Process& process) {
  constexpr size_t kColumns = 50;
  return fit_width(command_labels(profile)[static_cast<size_t>(&process - profile.processes.data())],
                   kColumns);
}

// As --heap-interval takes it.
std::string interval_text(uint32_t bytes) {
  if (bytes % (1U << 20U) == 0) return fmt::format("{}MiB", bytes >> 20U);
  return bytes % 1024 == 0 ? fmt::format("{}KiB", bytes / 1024) : std::to_string(bytes);
}

// So many bytes in small blocks get no sample one time in twenty.
std::string missed_size(const Summary& summary) { return format_size(3 * int64_t{summary.heap_interval}); }

bool has_ending(const Profile& profile, Ending ending) {
  return std::ranges::count(profile.processes, ending, &Process::ending) != 0;
}

std::optional<std::string> killed_statement(const Profile& profile) {
  const Process* largest = nullptr;
  size_t count = 0;
  for (const Process& process : profile.processes) {
    if (process.ending != Ending::killed) continue;
    ++count;
    if (largest == nullptr || process.memory.peak_resident_bytes > largest->memory.peak_resident_bytes)
      largest = &process;
  }
  if (largest == nullptr) return std::nullopt;
  const std::string who = fmt::format("{} (pid {})", label_of(profile, *largest), largest->pid);
  const char* unless_known = std::ranges::any_of(profile.processes, has_vanished) ? " or skipped exit()" : "";
  if (count == 1) {
    return fmt::format("{} was {}{}, so its leaks are what was live at its end", who,
                       largest->wait_status ? ending_text(*largest) : "killed", unless_known);
  }
  return fmt::format("{} and {} were killed{}, so their leaks are what was live at their end", who,
                     format_count(count - 1, "other process", "other processes"), unless_known);
}

std::optional<std::string> few_samples_hint(const Profile& profile, const HeapTotals& totals,
                                            const Metric& metric, const Estimate& selected) {
  const uint32_t interval = profile.summary.heap_interval;
  if (totals.is_exact || interval <= 1) return std::nullopt;
  if (selected.value <= 0) {
    return fmt::format(
        "no sampled block counts as {}, but {} in small blocks can be missed: a smaller --heap-interval "
        "finds less, and 1 takes every allocation",
        metric.title, missed_size(profile.summary));
  }
  const double error = selected.standard_error() / selected.value;
  if (error < kNotableHeapError) return std::nullopt;
  // The variance is in proportion to the interval.
  const double finer = interval * std::pow(kSuggestedHeapError / error, 2);
  return fmt::format(
      "with so few samples, the figure for {} is uncertain by {:.0f}%: record with --heap-interval {}",
      metric.title, 100 * error, interval_text(std::bit_floor(std::max(static_cast<uint32_t>(finer), 1U))));
}

std::optional<std::string> other_memory_hint(const Profile& profile) {
  const Process* process = largest_process(profile);
  if (process == nullptr) return std::nullopt;
  const auto id = static_cast<ProcessId>(process - profile.processes.data());
  // The kernel's peak may date from before a segment.
  uint64_t most_read = 0;
  for (const ResidentMemory& reading : profile.resident) {
    if (reading.process == id) most_read = std::max(most_read, reading.bytes);
  }
  const auto resident =
      static_cast<double>(process->ending == Ending::none ? most_read : process->memory.peak_resident_bytes);
  double heap = 0;
  for (const HeapLevel& level : heap_levels(profile)) {
    if (level.process == id) heap = std::max(heap, level.bytes);
  }
  const double most_heap = heap + 2 * std::sqrt(heap * profile.summary.heap_interval);
  if (resident - most_heap < kNotableOtherMemory || most_heap > kSmallestUsualHeapShare * resident)
    return std::nullopt;
  const bool runs_python = module_stem(process->path) == "python" ||
                           std::ranges::any_of(profile.modules, [](const Module& module) {
                             return module_stem(module.path) == "libpython";
                           });
  return fmt::format(
      "the heap of {} is only {:.0f}% of its {} of resident memory. The rest does not come from malloc, as "
      "with mapped files, mmap, stacks and a program's or runtime's own allocator, or is free within the "
      "heap{}",
      process_title(*process), 100 * heap / resident, format_heap_value(Unit::bytes, resident),
      runs_python ? ". Python's small objects show only with PYTHONMALLOC=malloc" : "");
}

}  // namespace

std::optional<std::string> heap_metric_name(const Profile& profile, HeapMeasure measure) {
  const auto metric = std::ranges::find(profile.metrics, measure, &Metric::heap);
  return metric == profile.metrics.end() ? std::nullopt : std::optional(metric->name);
}

std::optional<HeapTotals> heap_totals(const Profile& profile) {
  const std::optional<std::string> peak = heap_metric_name(profile, HeapMeasure::peak);
  const std::optional<std::string> leaked = heap_metric_name(profile, HeapMeasure::leaked);
  if (!peak || !leaked) return std::nullopt;
  HeapTotals totals{.peak = heap_total(profile, {*peak}), .is_exact = profile.summary.heap_interval <= 1};
  for (const HeapChange& change : profile.heap) {
    const HeapAmount amount = HeapAmount::of(change, change.allocated);
    totals.allocated += amount.bytes;
    totals.allocations += amount.blocks;
    totals.samples += change.allocated;
    totals.is_exact = totals.is_exact && change.interval <= 1;
  }
  for (const auto& [sample, amount] : select_heap(profile, {*leaked})) {
    const Ending ending = profile.processes[profile.threads[sample.thread].process].ending;
    (ending == Ending::none ? totals.still_live : totals.leaked) += amount.bytes;
  }
  return totals;
}

bool some_still_run(const Profile& profile, std::span<const HeapSample> samples) {
  return std::ranges::any_of(samples, [&](const HeapSample& each) {
    const Process& process = profile.processes[profile.threads[each.sample.thread].process];
    return process.ending == Ending::none || each.sample.time_ns < process.end_ns;
  });
}

const Process* largest_process(const Profile& profile) {
  const auto largest = std::ranges::max_element(
      profile.processes, {}, [](const Process& process) { return process.memory.peak_resident_bytes; });
  return largest == profile.processes.end() || largest->memory == MemoryUse() ? nullptr : &*largest;
}

std::string format_heap_value(Unit unit, double value) {
  const int64_t whole = std::llround(std::clamp(value, 0.0, 0x1p62));
  return unit == Unit::bytes ? format_size(whole) : format_count(whole);
}

std::string format_estimate(Unit unit, const Estimate& estimate) {
  const double error = estimate.standard_error();
  return format_heap_value(unit, estimate.value) +
         (error >= 0.5 ? " ± " + format_heap_value(unit, error) : "");
}

std::vector<std::string> heap_statement(const Profile& profile, const HeapTotals& totals) {
  const Summary& summary = profile.summary;
  const auto size = [&](const Estimate& bytes) {
    const bool may_be_missed = bytes.value <= 0 && summary.heap_interval > 1;
    return may_be_missed ? "under " + missed_size(summary) : format_estimate(Unit::bytes, bytes);
  };
  std::string held = "Heap: peak " + size(totals.peak);
  const bool some_run_on = has_ending(profile, Ending::none);
  if (!some_run_on || totals.leaked.value > 0) held += ", leaked " + size(totals.leaked);
  if (some_run_on) held += ", live " + size(totals.still_live) + " in what was still running";
  if (summary.runs > 1) held += fmt::format(", each summed over {} runs", summary.runs);
  std::vector<std::string> lines = {
      held,
      fmt::format("Allocated: {} in {} allocations", format_estimate(Unit::bytes, totals.allocated),
                  format_estimate(Unit::count, totals.allocations)),
      totals.is_exact ? "Every allocation was sampled, so these have no sampling error"
                      : fmt::format("{} (--heap-interval {}); ± is one standard error",
                                    format_count(totals.samples, "allocation sampled", "allocations sampled"),
                                    interval_text(std::max(summary.heap_interval, 1U)))};
  if (std::optional<std::string> killed = killed_statement(profile)) lines.push_back(std::move(*killed));
  return lines;
}

std::optional<std::string> resident_statement(const Profile& profile) {
  const Process* process = largest_process(profile);
  if (process == nullptr) return std::nullopt;
  const MemoryUse& memory = process->memory;
  const std::string which =
      profile.processes.size() > 1
          ? fmt::format(", in the largest process ({}, pid {})", label_of(profile, *process), process->pid)
          : "";
  return fmt::format("Resident memory: peak {}, {} ({} major){}",
                     format_heap_value(Unit::bytes, static_cast<double>(memory.peak_resident_bytes)),
                     format_count(memory.minor_faults + memory.major_faults, "page fault", "page faults"),
                     format_count(memory.major_faults), which);
}

std::vector<std::string> heap_hints(const Profile& profile, const HeapTotals& totals, const Metric& metric,
                                    const Estimate& selected) {
  std::vector<std::string> hints;
  for (const auto& hint : {few_samples_hint(profile, totals, metric, selected), other_memory_hint(profile)}) {
    if (hint) hints.push_back(*hint);
  }
  return hints;
}

}  // namespace prof::analysis
