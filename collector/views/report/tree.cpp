#include <map>

#include "collector/base/units.h"
#include "collector/views/report/branches.h"
#include "collector/views/report/views.h"

namespace prof::views {
namespace {

// Of a longer run of calls that neither fork nor use time themselves, only this many at each end are shown.
constexpr size_t kShownChainEnd = 20;

struct TreeLine {
  analysis::NodeId node = kNone;
  std::string indent;
  bool passes_through = false;  // an only child with an only child, and no time to speak of
};

std::vector<TreeLine> tree_lines(const ViewContext& view) {
  const analysis::CostTree& tree = view.tree;
  std::map<analysis::NodeId, uint32_t> shown_children;
  for (analysis::NodeId id = 0; id < tree.size(); ++id) {
    if (view.is_worth_showing(tree.total[id])) ++shown_children[tree[id].parent];
  }

  std::vector<TreeLine> lines;
  Branches branches;
  std::vector<uint32_t> children_seen = {0};  // for each level that is open
  const uint32_t depth_limit = view.options.depth.value_or(0);
  tree.walk(
      [&](analysis::NodeId id) {
        const bool too_deep = depth_limit != 0 && children_seen.size() > depth_limit;
        if (too_deep || !view.is_worth_showing(tree.total[id])) return false;
        const uint32_t siblings = shown_children[tree[id].parent];
        lines.push_back({id, branches.enter(children_seen.back()++, siblings),
                         siblings == 1 && shown_children[id] == 1 && !view.is_worth_showing(tree.self[id])});
        children_seen.push_back(0);
        return true;
      },
      [&](analysis::NodeId) {
        branches.leave();
        children_seen.pop_back();
      },
      tree.total);
  return lines;
}

Table::Row tree_row(const ViewContext& view, const TreeLine& line) {
  const int64_t self = view.tree.self[line.node];
  Table::Row row = view.row(view.tree[line.node].key, view.total_at(line.node));
  row.figures.push_back(self > 0 ? view.percent(self) : "");
  if (view.tree.is_inlined(line.node)) row.name += " (inlined)";
  row.indent = line.indent;
  row.style = view.heat(self);
  return row;
}

}  // namespace

void print_tree(const ViewContext& view) {
  const std::vector<TreeLine> lines = tree_lines(view);
  Table table{.heading = {joined(view.headings("Total"), {"Self"}), "Call tree", "Module"}};
  for (size_t next = 0; next < lines.size();) {
    size_t end = next;
    while (end < lines.size() && lines[end].passes_through) ++end;
    if (end - next > 3 * kShownChainEnd && view.options.min_percent > 0) {
      for (size_t i = 0; i < kShownChainEnd; ++i) table.rows.push_back(tree_row(view, lines[next++]));
      table.rows.push_back(
          {.name = fmt::format("... {} more frames", format_count(end - next - kShownChainEnd)),
           .indent = lines[next].indent});
      next = end - kShownChainEnd;
    }
    for (; next <= end && next < lines.size(); ++next) table.rows.push_back(tree_row(view, lines[next]));
  }
  view.print(table);
  std::string legend = "An only callee stands directly under its caller.";
  if (lines.size() < view.tree.size() && view.options.min_percent > 0) {
    legend += fmt::format(" Calls under {}% are left out (--min-percent).", view.options.min_percent);
  }
  view.printer.paragraph(legend);
}

}  // namespace prof::views
