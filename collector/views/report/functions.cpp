#include "collector/views/report/views.h"

namespace prof::views {

Table function_table(const ViewContext& view) {
  const auto rank = [&](analysis::Key key) {
    const auto [self, total] = view.costs[key];
    return view.options.sort_by_total ? std::pair(total, self) : std::pair(self, total);
  };
  std::vector<analysis::Key> keys;
  for (analysis::Key key = 0; key < view.costs.size(); ++key) {
    if (view.costs[key].total > 0) keys.push_back(key);
  }
  std::ranges::stable_sort(keys, std::greater(), rank);

  Table table{.heading = {joined(view.headings("Self"), view.headings("Total")), "Function", "Module"}};
  for (const analysis::Key key : std::span(keys).first(view.shown_rows(keys.size()))) {
    Table::Row& row = table.rows.emplace_back(view.row(key, view.self_of(key)));
    row.figures = joined(std::move(row.figures), view.cells(view.total_of(key)));
    row.style = view.heat(view.costs[key].self);
  }
  return table;
}

void print_functions(const ViewContext& view) {
  view.print(function_table(view),
             std::ranges::count_if(view.costs, [](analysis::Cost cost) { return cost.total > 0; }));
}

}  // namespace prof::views
