#include <map>

#include "collector/analysis/holders.h"
#include "collector/analysis/ranking.h"
#include "collector/base/text.h"
#include "collector/base/units.h"
#include "collector/views/report/views.h"

namespace prof::views {
namespace {

constexpr uint32_t kHolderDepth = 3;  // gets past a wrapper of malloc, and fits a line
constexpr size_t kPeakHolders = 5;
constexpr size_t kLastHolders = 3;

Table holder_table(std::span<const analysis::HeapSample> samples, analysis::HolderPaths& paths,
                   const analysis::FunctionIndex& functions, std::string title, size_t rows) {
  std::map<analysis::NodeId, analysis::Estimate> by_path;
  for (const auto& [sample, amount] : samples) by_path[paths.path_of(sample.stack)] += amount.bytes;
  // Only the place of the allocation is shown, so paths that differ in their callers' lines are one.
  std::map<std::pair<std::string, std::string>, analysis::Estimate> by_text;
  for (const auto& [path, bytes] : by_path) {
    const std::vector<const SourceFrame*> frames = paths.frames(path);
    by_text[{path_text(functions, frames), place_text(functions, *frames.front())}] += bytes;
  }
  std::vector<std::pair<std::pair<std::string, std::string>, analysis::Estimate>> ranked(by_text.begin(),
                                                                                         by_text.end());
  std::erase_if(ranked, [](const auto& holder) { return holder.second.value < 1; });
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& holder) { return holder.second.value; });
  ranked.resize(std::min(ranked.size(), rows));

  const analysis::Estimate whole = analysis::heap_total(samples, Unit::bytes);
  const bool has_errors = whole.standard_error() >= 0.5;
  Table table{.heading = {{"Share", style_of(Unit::bytes).heading}, std::move(title), "Place"}};
  if (has_errors) table.heading.figures.emplace_back(kErrorHeading);
  for (const auto& [text, bytes] : ranked) {
    const double fraction = bytes.value / whole.value;
    table.rows.push_back(
        {.figures = {format_percent(fraction), analysis::format_heap_value(Unit::bytes, bytes.value)},
         .name = text.first,
         .note = text.second,
         .style = heat_style(fraction)});
    if (has_errors) table.rows.back().figures.push_back(error_cell(Unit::bytes, bytes.variance));
  }
  return table;
}

}  // namespace

void print_holders(const Profile& profile, analysis::Selection selection,
                   const analysis::FunctionIndex& functions, const analysis::FrameFold& fold,
                   Printer& printer) {
  analysis::HolderPaths paths(profile, functions, fold, kHolderDepth);
  for (const HeapMeasure measure : {HeapMeasure::peak, HeapMeasure::leaked}) {
    selection.metric = analysis::heap_metric_name(profile, measure).value_or("");
    const std::vector<analysis::HeapSample> samples = analysis::select_heap(profile, selection);
    const char* last_title = analysis::some_still_run(profile, samples) ? "Live at the end in" : "Leaked by";
    const Table table = measure == HeapMeasure::peak
                            ? holder_table(samples, paths, functions, "Held at the peak by", kPeakHolders)
                            : holder_table(samples, paths, functions, last_title, kLastHolders);
    if (table.rows.empty()) continue;
    printer.blank_line();
    printer.table(table);
  }
}

std::string more_on_heap(const std::string& path) {
  return fmt::format("prof report {} --metric peak (or leaked, allocated, allocations) --tree, or --growth",
                     shell_words({path}));
}

}  // namespace prof::views
