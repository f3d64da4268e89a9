#include "collector/analysis/growth.h"

#include "collector/analysis/trend.h"
#include "collector/base/units.h"
#include "collector/views/report/views.h"

namespace prof::views {

void print_growth(const ViewContext& view) {
  const uint32_t depth = view.options.depth.value_or(analysis::kDefaultGrowthDepth);
  const analysis::HeapGrowth growth = analysis::find_growth(
      view.profile, view.options.selection, view.functions, view.fold, depth == 0 ? UINT32_MAX : depth);
  const auto [start_ns, end_ns] = growth.stretch;
  view.printer.blank_line();
  if (start_ns >= end_ns) return view.printer.paragraph("No selected process ran in that time.");
  const RateUnit unit = rate_unit_for(growth.stretch);
  const auto amount = [](double bytes) { return analysis::format_heap_value(Unit::bytes, bytes); };
  const std::string when = fmt::format("from {} to {}{}", format_duration(start_ns), format_duration(end_ns),
                                       view.profile.summary.runs > 1 ? ", within one run" : "");
  const uint32_t interval = view.profile.summary.heap_interval;
  if (growth.paths.empty()) {
    view.printer.paragraph(fmt::format("No call path keeps growing {}.", when));
    if (interval <= 1) return;
    const double least = analysis::least_found_growth(interval) / to_seconds(end_ns - start_ns);
    return view.printer.paragraph(
        fmt::format("growth of under {} {} can be missed: take a longer time, or a smaller --heap-interval",
                    amount(least * unit.seconds), unit.phrase),
        "hint:", Style::cyan);
  }

  analysis::Estimate total;
  for (const analysis::GrowingPath& path : growth.paths) total += path.bytes_per_second;
  view.printer.paragraph(fmt::format(
      "{} growing {}, by {} {}", format_count(growth.paths.size(), "call path keeps", "call paths keep"),
      when, analysis::format_estimate(Unit::bytes, unit.of(total)), unit.phrase));
  const auto with_error = [&](std::string figure, std::string error) {
    return total.variance > 0 ? std::vector{std::move(figure), std::move(error)}
                              : std::vector{std::move(figure)};
  };
  const auto cells = [&](const analysis::Estimate& bytes) {
    return with_error(amount(bytes.value), error_cell(Unit::bytes, bytes.variance));
  };
  Table table{.heading = {joined(with_error(unit.heading, kErrorHeading), with_error("Live", kErrorHeading)),
                          "Function, then its callers", "Place"}};
  for (const analysis::GrowingPath& path :
       std::span(growth.paths).first(view.shown_rows(growth.paths.size()))) {
    const size_t first = table.rows.size();
    for (const SourceFrame* frame : path.frames) {
      table.rows.push_back({.name = view.name(view.functions.key(frame->function)),
                            .note = place_text(view.functions, *frame),
                            .indent = table.rows.size() == first ? "" : "  ",
                            .is_function = true});
    }
    if (path.frames.empty()) table.rows.push_back({.name = path_text(view.functions, {})});
    table.rows[first].figures = joined(cells(unit.of(path.bytes_per_second)), cells(path.live_bytes));
    table.rows[first].style = Style::bold;
  }
  view.print(table, growth.paths.size());
}

}  // namespace prof::views
