#include "collector/views/export.h"

#include "collector/analysis/frames.h"
#include "collector/analysis/quality.h"
#include "collector/base/interner.h"
#include "collector/base/units.h"

namespace prof::views {
namespace {

// Returns how many samples were selected.
uint64_t select_with_notes(ProfileSource source, ExportOptions& options, const SampleVisitor& visit,
                           const analysis::InterpreterFold& fold = {}) {
  uint64_t count = 0;
  const auto count_and_visit = [&](std::span<const Sample> samples) {
    count += samples.size();
    visit(samples);
  };
  const analysis::Quality quality =
      analysis::assess_and_select(source, options.selection, count_and_visit, fold);
  for (const auto* lines : {&quality.alerts, &quality.statement, &quality.warnings, &quality.unprofiled})
    options.notes.insert(options.notes.end(), lines->begin(), lines->end());
  if (options.selection.filters())
    options.notes.push_back("Filters kept " + format_count(count, "sample", "samples"));
  return count;
}

// Threads with the same prefix count as the first of them.
uint64_t sum_by_prefix(StreamedProfile& streamed, ExportOptions& options) {
  Interner<std::string> prefixes;
  std::vector<ThreadId> firsts;
  std::vector<ThreadId> stands_for;
  for (const Thread& thread : streamed.profile.threads) {
    const auto [id, is_new] = prefixes.intern(folded_prefix(streamed.profile, thread, options.prefix));
    if (is_new) firsts.push_back(static_cast<ThreadId>(stands_for.size()));
    stands_for.push_back(firsts[id]);
  }
  analysis::OriginSums sums;
  const uint64_t count = select_with_notes(streamed, options, [&](std::span<const Sample> samples) {
    sums.add(samples, [&](const Sample& sample) {
      return analysis::OriginSums::Origin{stands_for[sample.thread], sample.stack, kNone};
    });
  });
  const std::vector<analysis::OriginSums::Sum> taken = sums.take();
  std::vector<Sample>& samples = streamed.profile.samples;
  samples.clear();
  samples.reserve(taken.size());
  for (const auto& sum : taken) samples.push_back({0, sum.value, sum.origin.thread, sum.origin.stack});
  return count;
}

uint64_t sum_by_stack(StreamedProfile& streamed, ExportOptions& options,
                      const analysis::InterpreterFold& fold = {}) {
  analysis::StackSums sums(streamed.profile);
  const uint64_t count = select_with_notes(
      streamed, options, [&](std::span<const Sample> samples) { sums.add(samples); }, fold);
  streamed.profile.samples = sums.samples();
  return count;
}

}  // namespace

std::vector<Sample> heap_columns(const Profile& profile, analysis::Selection selection) {
  std::vector<Sample> columns;
  const auto add = [&](HeapMeasure measure, HeapColumn of_blocks, HeapColumn of_bytes) {
    const std::optional<std::string> metric = analysis::heap_metric_name(profile, measure);
    if (!metric) return;
    selection.metric = *metric;
    std::vector<analysis::HeapSample> samples = analysis::select_heap(profile, selection);
    for (const auto& [unit, column] : {std::pair(Unit::count, of_blocks), std::pair(Unit::bytes, of_bytes)}) {
      analysis::set_whole_values(profile, samples, unit);
      for (const analysis::HeapSample& each : samples)
        columns.emplace_back(each.sample).metric = static_cast<MetricId>(column);
    }
  };
  const HeapMeasure asked = analysis::metric_named(profile, selection.metric).heap;
  add(HeapMeasure::allocated, HeapColumn::allocated_blocks, HeapColumn::allocated_bytes);
  add(analysis::is_of_allocation(asked) ? HeapMeasure::live : asked, HeapColumn::live_blocks,
      HeapColumn::live_bytes);
  return columns;
}

uint64_t export_pprof(ProfileSource source, ExportOptions options, Output& out) {
  if (const Profile& profile = source.profile(); analysis::selects_heap(profile, options.selection)) {
    const uint64_t count = select_with_notes(source, options, [](std::span<const Sample>) {});
    write_heap_pprof(profile, heap_columns(profile, options.selection), options, out);
    return count;
  }
  analysis::OriginSums sums;
  const uint64_t count =
      select_with_notes(source, options, [&](std::span<const Sample> samples) { sums.add(samples); });
  write_pprof_sums(source.profile(), sums.take(), options, out);
  return count;
}

uint64_t export_folded(StreamedProfile streamed, ExportOptions options, Output& out) {
  const uint64_t count =
      options.prefix.empty() ? sum_by_stack(streamed, options) : sum_by_prefix(streamed, options);
  write_folded(streamed.profile, options, out);
  return count;
}

uint64_t export_svg(StreamedProfile streamed, ExportOptions options, Output& out) {
  const uint64_t count = sum_by_stack(streamed, options, {streamed.profile, options.selection});
  write_svg(streamed.profile, options, out);
  return count;
}

}  // namespace prof::views
