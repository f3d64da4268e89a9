#include "collector/base/units.h"
#include "collector/views/report/branches.h"
#include "collector/views/report/views.h"

namespace prof {
namespace {

using NodeId = StackTree::NodeId;

// Of a longer run of calls that neither fork nor use time themselves, only this many at each end are shown.
constexpr size_t kShownChainEnd = 20;

struct TreeLine {
  NodeId node = kNone;
  std::string indent;
  bool passes_through = false;  // an only child with an only child, and no time to speak of
};

std::vector<TreeLine> tree_lines(const ViewContext& view) {
  const StackTree& tree = view.tree;
  std::vector<uint32_t> shown_children(tree.size());
  for (NodeId id = StackTree::kRoot + 1; id < tree.size(); ++id) {
    if (view.is_worth_showing(tree[id].total_ns)) ++shown_children[tree[id].parent];
  }

  std::vector<TreeLine> lines;
  Branches branches;
  std::vector<uint32_t> children_seen = {0};  // for each level that is open
  const uint32_t depth_limit = view.options.depth.value_or(0);
  tree.walk(
      [&](NodeId id) {
        const bool too_deep = depth_limit != 0 && children_seen.size() > depth_limit;
        if (too_deep || !view.is_worth_showing(tree[id].total_ns)) return false;
        const uint32_t siblings = shown_children[tree[id].parent];
        lines.push_back(
            {id, branches.enter(children_seen.back()++, siblings),
             siblings == 1 && shown_children[id] == 1 && !view.is_worth_showing(tree[id].self_ns)});
        children_seen.push_back(0);
        return true;
      },
      [&](NodeId) {
        branches.leave();
        children_seen.pop_back();
      });
  return lines;
}

Table::Row tree_row(const ViewContext& view, const TreeLine& line) {
  const StackTree::Node& node = view.tree[line.node];
  return {.figures = {view.percent(node.total_ns), format_duration(node.total_ns),
                      node.self_ns > 0 ? view.percent(node.self_ns) : ""},
          .name = fmt::format("{}{}", view.names[node.key].name, node.inlined ? " (inlined)" : ""),
          .note = std::string(view.names[node.key].module),
          .indent = line.indent,
          .style = heat_style(share(node.self_ns, view.tree.total_ns()))};
}

}  // namespace

void print_tree(const ViewContext& view) {
  const std::vector<TreeLine> lines = tree_lines(view);
  Table table{.heading = {{"Total", "Time", "Self"}, "Call tree", "Module"}};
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
  view.printer.blank_line();
  view.printer.table(table);
  std::string legend = "An only callee stands directly under its caller.";
  if (lines.size() + 1 < view.tree.size() && view.options.min_percent > 0) {
    legend += fmt::format(" Calls under {}% are left out (--min-percent).", view.options.min_percent);
  }
  view.printer.paragraph(legend);
}

}  // namespace prof
