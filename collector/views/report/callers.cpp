#include <map>

#include "collector/analysis/ranking.h"
#include "collector/base/units.h"
#include "collector/views/report/branches.h"
#include "collector/views/report/views.h"

namespace prof::views {
namespace {

constexpr uint32_t kDefaultCallerDepth = 8;  // enough to climb out of a library into the program

// One function at one distance from the function in question, by one chain of names.
struct CallerGroup {
  analysis::Key key = kNone;
  Figure figure;
  std::map<analysis::NodeId, Figure> nodes;  // with the value that the function in question has below each
};

class CallersView {
 public:
  explicit CallersView(const ViewContext& view)
      : view_(view), tree_(view.tree), outermost_(tree_.outermost_calls()) {
    for (analysis::NodeId id = 0; id < tree_.size(); ++id) {
      const analysis::NodeId parent = tree_[id].parent;
      callers_.push_back(parent != kNone && tree_[parent].key == tree_[id].key ? callers_[parent] : parent);
    }
  }

  void print_calls_in(analysis::Key key) const {
    struct Level {
      std::vector<CallerGroup> groups;
      size_t next = 0;
    };
    CallerGroup calls{key, view_.total_of(key)};
    for (analysis::NodeId id = 0; id < tree_.size(); ++id) {
      if (tree_[id].key == key && outermost_[id]) calls.nodes[id] = view_.total_at(id);
    }
    const uint32_t depth_limit = view_.options.depth.value_or(kDefaultCallerDepth);
    Table table{.heading = {view_.headings("Total"), "Function, then its callers", "Module"}};
    Branches branches;
    std::vector<Level> levels = {{{std::move(calls)}}};
    while (true) {
      Level& level = levels.back();
      if (level.next == level.groups.size()) {
        levels.pop_back();
        if (levels.empty()) break;
        branches.leave();
        continue;
      }
      const CallerGroup group = std::move(level.groups[level.next]);
      table.rows.push_back(view_.row(group.key, group.figure));
      table.rows.back().indent = branches.enter(level.next++, level.groups.size());
      const bool at_limit = depth_limit != 0 && levels.size() > depth_limit;
      levels.push_back({at_limit ? std::vector<CallerGroup>() : callers_of(group, key)});
    }
    view_.print(table);
  }

  void print_calls_out(analysis::Key key) const {
    std::map<analysis::Key, int64_t> callees = tree_.callees_of(key);
    std::erase_if(callees, [&](const auto& callee) { return !is_worth_showing(callee.second, key); });
    if (callees.empty()) return;
    std::map<analysis::Key, int64_t> variances;
    if (view_.variances) variances = view_.variances->tree.callees_of(key);
    Table table{.heading = {view_.headings("Total"), "What it calls", "Module"},
                .rows = {{view_.cells(view_.self_of(key)), "(self)"}}};
    for (const auto& [callee, value] : analysis::heaviest_first(callees, view_.options.limit))
      table.rows.push_back(view_.row(callee, {value, variances[callee]}));
    view_.print(table, callees.size());
  }

 private:
  // Against the function's own total, so that a light function has callers too.
  bool is_worth_showing(int64_t value, analysis::Key function) const {
    return value > 0 && 100 * share(value, view_.costs[function].total) >= view_.min_percent();
  }

  std::vector<CallerGroup> callers_of(const CallerGroup& callee, analysis::Key function) const {
    std::map<analysis::Key, CallerGroup> by_key;
    for (const auto& [node, figure] : callee.nodes) {
      const analysis::NodeId caller = callers_[node];
      if (caller == kNone) continue;
      CallerGroup& group = by_key[tree_[caller].key];
      group.key = tree_[caller].key;
      group.figure += figure;
      group.nodes[caller] += figure;
    }
    std::vector<CallerGroup> groups;
    for (auto& [key, group] : by_key) {
      if (is_worth_showing(group.figure.value, function)) groups.push_back(std::move(group));
    }
    std::ranges::stable_sort(groups, std::greater(),
                             [](const CallerGroup& group) { return group.figure.value; });
    return groups;
  }

  const ViewContext& view_;
  const analysis::CostTree& tree_;
  std::vector<bool> outermost_;
  std::vector<analysis::NodeId> callers_;  // each node's nearest ancestor that is another function
};

}  // namespace

void print_callers(const ViewContext& view, const std::string& pattern) {
  const CallersView callers(view);
  for (const analysis::Key key : view.find_functions(pattern)) {
    callers.print_calls_in(key);
    callers.print_calls_out(key);
  }
}

}  // namespace prof::views
