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

// The view's own, or the same with recursion folded.
struct ShownTree {
  const analysis::CostTree& values;
  const analysis::CostTree* variances;
};

std::vector<TreeLine> tree_lines(const ViewContext& view, const analysis::CostTree& tree) {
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

Table::Row tree_row(const ViewContext& view, const ShownTree& shown, const TreeLine& line) {
  const analysis::CostTree& tree = shown.values;
  const int64_t self = tree.self[line.node];
  const int64_t variance = shown.variances != nullptr ? shown.variances->total[line.node] : 0;
  Table::Row row = view.row(tree[line.node].key, {tree.total[line.node], variance});
  row.figures.push_back(self > 0 ? view.percent(self) : "");
  if (tree.is_inlined(line.node)) row.name += " (inlined)";
  row.indent = line.indent;
  row.style = view.heat(self);
  return row;
}

void print_shown_tree(const ViewContext& view, const ShownTree& shown) {
  const std::vector<TreeLine> lines = tree_lines(view, shown.values);
  Table table{.heading = {joined(view.headings("Total"), {"Self"}), "Call tree", "Module"}};
  for (size_t next = 0; next < lines.size();) {
    size_t end = next;
    while (end < lines.size() && lines[end].passes_through) ++end;
    if (end - next > 3 * kShownChainEnd && view.min_percent() > 0) {
      for (size_t i = 0; i < kShownChainEnd; ++i) table.rows.push_back(tree_row(view, shown, lines[next++]));
      table.rows.push_back(
          {.name = fmt::format("... {} more frames", format_count(end - next - kShownChainEnd)),
           .indent = lines[next].indent});
      next = end - kShownChainEnd;
    }
    for (; next <= end && next < lines.size(); ++next)
      table.rows.push_back(tree_row(view, shown, lines[next]));
  }
  view.print(table);
  std::string legend = "An only callee stands directly under its caller.";
  if (lines.size() < shown.values.size() && view.min_percent() > 0) {
    legend += fmt::format(" Calls under {}% are left out (--min-percent).", view.min_percent());
  }
  if (view.options.fold_recursion) legend += " A recursive call counts as the first call of its function.";
  view.printer.paragraph(legend);
}

}  // namespace

void print_tree(const ViewContext& view) {
  if (!view.options.fold_recursion)
    return print_shown_tree(view, {view.tree, view.variances ? &view.variances->tree : nullptr});
  const auto folded = [&](std::span<const Sample> samples) {
    return analysis::CostTree(view.profile, samples, view.functions.key_of(), view.fold,
                              analysis::CallTree::Recursion::folded);
  };
  const std::optional<analysis::CostTree> variances =
      view.variances ? std::optional(folded(view.variances->samples)) : std::nullopt;
  print_shown_tree(view, {folded(view.samples), variances ? &*variances : nullptr});
}

}  // namespace prof::views
