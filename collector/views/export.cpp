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
  for (const auto* lines : {&quality.statement, &quality.warnings, &quality.unprofiled})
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

uint64_t export_pprof(ProfileSource source, ExportOptions options, Output& out) {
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
