#include <map>

#include "collector/analysis/ranking.h"
#include "collector/base/units.h"
#include "collector/views/report/views.h"

namespace prof::views {
namespace {

struct SpanCounts {
  uint64_t count = 0;
  int64_t longest_ns = 0;
};

}  // namespace

void print_spans(const ViewContext& view) {
  std::map<std::string, int64_t> totals;
  std::map<std::string, SpanCounts> counts;
  for (const Span& span : analysis::select_spans(view.profile, view.options.selection)) {
    const int64_t ns = span.instant ? 0 : std::max<int64_t>(span.end_ns - span.start_ns, 0);
    totals[span.name] = std::min(totals[span.name], INT64_MAX - ns) + ns;
    SpanCounts& seen = counts[span.name];
    seen = {seen.count + 1, std::max(seen.longest_ns, ns)};
  }
  if (totals.empty()) {
    view.printer.blank_line();
    view.printer.paragraph("No spans or marks: a program makes them with prof.h.");
    return;
  }
  Table table{.heading = {{"Time", "Count", "Mean", "Longest"}, "Span or mark"}};
  for (const auto& [name, ns] : analysis::heaviest_first(totals, view.options.limit)) {
    const auto [count, longest_ns] = counts[name];
    table.rows.push_back({{format_duration(ns), format_count(count),
                           format_duration(ns / static_cast<int64_t>(count)), format_duration(longest_ns)},
                          name});
  }
  view.print(table, totals.size());
}

}  // namespace prof::views
