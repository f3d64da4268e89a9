#include <map>

#include "collector/analysis/own_code.h"
#include "collector/analysis/short_names.h"
#include "collector/base/units.h"
#include "collector/views/report/own_lines.h"
#include "collector/views/report/views.h"

namespace prof::views {
namespace {

constexpr size_t kOwnLinesBeforeFunctions = 10;

// For each function, whether it only ever starts the program or a thread, as _start does.
std::vector<bool> start_up_functions(const ViewContext& view) {
  std::vector<bool> only_starts(view.functions.size(), true);
  std::vector<bool> starts(view.tree.size());
  for (analysis::NodeId id = 0; id < starts.size(); ++id) {
    const auto [parent, key] = view.tree[id];
    const Function& function = *view.functions[key].function;
    const bool is_native = function.kind == FrameKind::native && function.module != kNone;
    if (is_native && (parent == kNone || starts[parent])) {
      const bool is_entry = !function.named || function.name == "_start" || function.name == "runtime.goexit";
      starts[id] =
          analysis::is_c_runtime(view.profile.modules[function.module]) || (parent == kNone && is_entry);
    }
    if (!starts[id] || view.tree.self[id] > 0) only_starts[key] = false;
  }
  return only_starts;
}

// Those that have a row, in order.
std::vector<analysis::Key> listed_functions(const ViewContext& view) {
  const std::vector<bool> only_starts = start_up_functions(view);
  std::vector<analysis::Key> keys;
  for (analysis::Key key = 0; key < view.costs.size(); ++key) {
    if (view.costs[key].total > 0 && (view.options.limit == 0 || !only_starts[key])) keys.push_back(key);
  }
  std::ranges::stable_sort(keys, std::greater(), [&](analysis::Key key) {
    const auto [self, total] = view.costs[key];
    return view.options.sort_by_total ? std::pair(total, self) : std::pair(self, total);
  });
  return keys;
}

Table table_of(const ViewContext& view, std::span<const analysis::Key> keys) {
  Table table{.heading = {joined(view.headings("Self"), view.headings("Total")), "Function", "Module"}};
  for (const analysis::Key key : keys.first(view.shown_rows(keys.size()))) {
    Table::Row& row = table.rows.emplace_back(view.row(key, view.self_of(key)));
    row.figures = joined(std::move(row.figures), view.cells(view.total_of(key)));
    row.style = view.heat(view.costs[key].self);
  }
  return table;
}

}  // namespace

Table function_table(const ViewContext& view) { return table_of(view, listed_functions(view)); }

void print_template_hint(const ViewContext& view, std::string_view option) {
  if (view.options.selection.merge_templates) return;
  std::map<std::string, std::pair<int64_t, size_t>> templates;  // their self value and instances
  int64_t hottest = 0;
  for (analysis::Key key = 0; key < view.costs.size(); ++key) {
    const int64_t self = view.costs[key].self;
    if (self <= 0) continue;
    hottest = std::max(hottest, self);
    const std::string& name = view.functions[key].function->name;
    std::string merged = analysis::template_name(name);
    if (merged == name) continue;
    auto& [sum, instances] = templates[std::move(merged)];
    sum += self;
    ++instances;
  }
  const auto heaviest = std::ranges::max_element(templates, {}, [](const auto& each) { return each.second; });
  if (heaviest == templates.end() || heaviest->second.first <= hottest) return;
  const std::string_view name = heaviest->first;
  view.printer.paragraph(
      fmt::format("the {} instances of {} have {} together: {} sums them",
                  format_count(heaviest->second.second), analysis::short_names({&name, 1}).front(),
                  view.percent(heaviest->second.first), option),
      "hint:", Style::cyan);
}

void print_functions(const ViewContext& view) {
  const OwnLines lines(view);
  if (view.options.selection.own_code && lines.size() > 0) {
    view.printer.blank_line();
    view.printer.table(lines.table(std::min<size_t>(view.options.limit, kOwnLinesBeforeFunctions)));
  }
  const std::vector<analysis::Key> keys = listed_functions(view);
  view.print(table_of(view, keys), keys.size());
  if (!view.options.selection.own_code && lines.library_dominates())
    view.printer.paragraph(lines.library_share() + ": --own-code charges it to your own lines",
                           "hint:", Style::cyan);
  print_template_hint(view, "--merge-templates");
}

}  // namespace prof::views
