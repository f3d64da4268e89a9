#include "collector/views/page/page_heading.h"

#include "collector/analysis/growth.h"
#include "collector/analysis/quality.h"
#include "collector/base/text.h"
#include "collector/views/heap_text.h"
#include "collector/views/report/hidden_threads.h"

namespace prof::views {
namespace {

// The fastest few, as `report --growth` finds them.
std::vector<std::string> growth_lines(const Profile& profile, const analysis::Selection& selection,
                                      const analysis::InterpreterFold& fold) {
  constexpr size_t kMostPaths = 3;
  constexpr size_t kMostFrames = 3;
  if (profile.heap.empty()) return {};
  const analysis::FunctionIndex functions(profile, false, selection);
  const analysis::HeapGrowth growth = analysis::find_growth(profile, selection, functions, fold);
  const RateUnit unit = rate_unit_for(growth.stretch);
  std::vector<std::string> lines;
  for (const analysis::GrowingPath& path :
       std::span(growth.paths).first(std::min(growth.paths.size(), kMostPaths))) {
    lines.push_back(fmt::format(
        "the heap keeps growing by {} {} in {}",
        analysis::format_estimate(Unit::bytes, unit.of(path.bytes_per_second)), unit.phrase,
        path_text(functions, std::span(path.frames).first(std::min(path.frames.size(), kMostFrames)))));
  }
  return lines;
}

}  // namespace

PageHeading profile_heading(const Profile& profile, const analysis::Selection& selection,
                            const analysis::InterpreterFold& fold) {
  const analysis::Quality quality = analysis::assess_quality(profile, {}, fold);
  PageHeading heading{shell_words(profile.summary.command), quality.statement, quality.warnings};
  if (heading.title.empty()) {
    heading.title = profile.processes.empty() ? "profile" : shell_words(profile.processes[0].arguments);
  }
  if (selection.filters()) {
    heading.warnings.emplace_back("This page was exported with filters, and holds part of the recording.");
  }
  if (selection.hide_idle) heading.warnings.push_back(hidden_threads_text(profile, selection));
  heading.warnings.insert(heading.warnings.end(), quality.unprofiled.begin(), quality.unprofiled.end());
  std::ranges::copy(growth_lines(profile, selection, fold), std::back_inserter(heading.warnings));
  heading.hints = quality.hints;
  heading.alerts = quality.alerts;
  return heading;
}

}  // namespace prof::views
