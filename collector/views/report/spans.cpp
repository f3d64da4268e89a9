#include <map>

#include "collector/base/units.h"
#include "collector/views/report/views.h"

namespace prof {
namespace {

struct SpanTotals {
  std::string_view name;
  uint64_t count = 0;
  int64_t total_ns = 0;
  int64_t longest_ns = 0;
};

}  // namespace

void print_spans(const ViewContext& view) {
  std::map<std::string, SpanTotals> by_name;
  for (const Span& span : select_spans(view.profile, view.options.selection)) {
    auto& [name, totals] = *by_name.try_emplace(span.name).first;
    const int64_t ns = span.instant ? 0 : std::max<int64_t>(span.end_ns - span.start_ns, 0);
    totals = {name, totals.count + 1, std::min(totals.total_ns, INT64_MAX - ns) + ns,
              std::max(totals.longest_ns, ns)};
  }
  view.printer.blank_line();
  if (by_name.empty()) {
    view.printer.paragraph("No spans or marks: a program makes them with prof.h.");
    return;
  }
  std::multimap<int64_t, SpanTotals, std::greater<>> ranked;
  for (const auto& [name, totals] : by_name) ranked.emplace(totals.total_ns, totals);
  Table table{.heading = {{"Time", "Count", "Mean", "Longest"}, "Span or mark"}};
  for (const auto& [ns, totals] : ranked) {
    if (table.rows.size() == view.shown_rows(ranked.size())) break;
    table.rows.push_back(
        {{format_duration(ns), format_count(totals.count),
          format_duration(ns / static_cast<int64_t>(totals.count)), format_duration(totals.longest_ns)},
         std::string(totals.name)});
  }
  view.printer.table(table);
  view.mention_hidden_rows(ranked.size());
}

}  // namespace prof
