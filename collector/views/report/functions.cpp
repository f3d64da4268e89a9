#include "collector/base/units.h"
#include "collector/views/report/views.h"

namespace prof {

Table function_table(const ViewContext& view) {
  const auto rank = [&](StackTree::Key key) {
    const auto [self_ns, total_ns] = view.times[key];
    return view.options.sort_by_total ? std::pair(total_ns, self_ns) : std::pair(self_ns, total_ns);
  };
  std::vector<StackTree::Key> keys;
  for (StackTree::Key key = 0; key < view.times.size(); ++key) {
    if (view.times[key].total_ns > 0) keys.push_back(key);
  }
  std::stable_sort(keys.begin(), keys.end(), [&](auto a, auto b) { return rank(a) > rank(b); });

  Table table{.heading = {{"Self", "Time", "Total", "Time"}, "Function", "Module"}};
  for (const StackTree::Key key : std::span(keys).first(view.shown_rows(keys.size()))) {
    const auto [self_ns, total_ns] = view.times[key];
    table.rows.push_back({.figures = {view.percent(self_ns), format_duration(self_ns), view.percent(total_ns),
                                      format_duration(total_ns)},
                          .name = std::string(view.names[key].name),
                          .note = std::string(view.names[key].module),
                          .style = heat_style(share(self_ns, view.tree.total_ns()))});
  }
  return table;
}

void print_functions(const ViewContext& view) {
  view.printer.blank_line();
  view.printer.table(function_table(view));
  view.mention_hidden_rows(std::count_if(view.times.begin(), view.times.end(),
                                         [](const Times& times) { return times.total_ns > 0; }));
}

}  // namespace prof
