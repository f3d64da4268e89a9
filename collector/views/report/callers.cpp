#include <map>

#include "collector/base/units.h"
#include "collector/views/report/branches.h"
#include "collector/views/report/views.h"

namespace prof {
namespace {

constexpr uint32_t kDefaultCallerDepth = 8;  // enough to climb out of a library into the program

// One function at one distance from the function in question, by one chain of names.
struct CallerGroup {
  StackTree::Key key = kNone;
  int64_t ns = 0;
  std::map<StackTree::NodeId, int64_t> nodes;  // with the time that the function in question has below each
};

// In a recursion only the outermost call counts, so that the callers' shares add up to the total.
CallerGroup outermost_calls(const StackTree& tree, StackTree::Key key) {
  CallerGroup calls{.key = key};
  tree.walk(
      [&](StackTree::NodeId id) {
        if (tree[id].key != key) return true;
        calls.nodes[id] = tree[id].total_ns;
        calls.ns += tree[id].total_ns;
        return false;
      },
      [](StackTree::NodeId) {});
  return calls;
}

// For each node, its nearest ancestor that is another function, which skips direct recursion.
std::vector<StackTree::NodeId> distinct_callers(const StackTree& tree) {
  std::vector<StackTree::NodeId> callers(tree.size(), kNone);
  for (StackTree::NodeId id = StackTree::kRoot + 1; id < tree.size(); ++id) {
    const StackTree::NodeId parent = tree[id].parent;
    callers[id] = tree[parent].key == tree[id].key ? callers[parent] : parent;
  }
  return callers;
}

class CallersView {
 public:
  CallersView(const ViewContext& view, StackTree::Key key) : view_(view), key_(key) {}

  void print_calls_in(const std::vector<StackTree::NodeId>& callers) const {
    struct Level {
      std::vector<CallerGroup> groups;
      size_t next = 0;
    };
    const uint32_t depth_limit = view_.options.depth.value_or(kDefaultCallerDepth);
    Table table{.heading = {{"Total", "Time"}, "Function, then its callers", "Module"}};
    Branches branches;
    std::vector<Level> levels = {{{outermost_calls(view_.tree, key_)}}};
    while (true) {
      Level& level = levels.back();
      if (level.next == level.groups.size()) {
        levels.pop_back();
        if (levels.empty()) break;
        branches.leave();
        continue;
      }
      const CallerGroup group = std::move(level.groups[level.next]);
      table.rows.push_back(row(group.key, group.ns));
      table.rows.back().indent = branches.enter(level.next++, level.groups.size());
      const bool at_limit = depth_limit != 0 && levels.size() > depth_limit;
      levels.push_back({at_limit ? std::vector<CallerGroup>() : callers_of(group, callers)});
    }
    view_.printer.blank_line();
    view_.printer.table(table);
  }

  // Of a recursion, each sample counts for what the innermost call was doing.
  void print_calls_out() const {
    const StackTree& tree = view_.tree;
    std::vector<StackTree::Key> callee_above(tree.size(), kNone);
    std::map<StackTree::Key, int64_t> callees;
    for (StackTree::NodeId id = StackTree::kRoot + 1; id < tree.size(); ++id) {
      if (tree[id].key == key_) continue;
      callee_above[id] = tree[tree[id].parent].key == key_ ? tree[id].key : callee_above[tree[id].parent];
      if (callee_above[id] != kNone) callees[callee_above[id]] += tree[id].self_ns;
    }
    std::multimap<int64_t, StackTree::Key, std::greater<>> ranked;
    for (const auto& [key, ns] : callees) {
      if (is_worth_showing(ns)) ranked.emplace(ns, key);
    }
    if (ranked.empty()) return;
    const int64_t self_ns = view_.times[key_].self_ns;
    Table table{.heading = {{"Total", "Time"}, "What it calls", "Module"},
                .rows = {{{view_.percent(self_ns), format_duration(self_ns)}, "(self)"}}};
    for (const auto& [ns, key] : ranked) {
      if (table.rows.size() <= view_.shown_rows(ranked.size())) table.rows.push_back(row(key, ns));
    }
    view_.printer.blank_line();
    view_.printer.table(table);
    view_.mention_hidden_rows(ranked.size());
  }

 private:
  // Against the function's own total, so that a light function has callers too.
  bool is_worth_showing(int64_t ns) const {
    return ns > 0 && 100 * share(ns, view_.times[key_].total_ns) >= view_.options.min_percent;
  }

  Table::Row row(StackTree::Key key, int64_t ns) const {
    return {{view_.percent(ns), format_duration(ns)},
            std::string(view_.names[key].name),
            std::string(view_.names[key].module)};
  }

  std::vector<CallerGroup> callers_of(const CallerGroup& callee,
                                      const std::vector<StackTree::NodeId>& callers) const {
    std::map<StackTree::Key, CallerGroup> by_key;
    for (const auto& [node, ns] : callee.nodes) {
      const StackTree::NodeId caller = callers[node];
      if (caller == StackTree::kRoot) continue;
      CallerGroup& group = by_key[view_.tree[caller].key];
      group.key = view_.tree[caller].key;
      group.ns += ns;
      group.nodes[caller] += ns;
    }
    std::vector<CallerGroup> groups;
    for (auto& [key, group] : by_key) {
      if (is_worth_showing(group.ns)) groups.push_back(std::move(group));
    }
    std::stable_sort(groups.begin(), groups.end(), [](const auto& a, const auto& b) { return a.ns > b.ns; });
    return groups;
  }

  const ViewContext& view_;
  StackTree::Key key_;
};

}  // namespace

void print_callers(const ViewContext& view, const std::string& pattern) {
  const std::vector<StackTree::NodeId> callers = distinct_callers(view.tree);
  for (const StackTree::Key key : view.find_functions(pattern)) {
    const CallersView function(view, key);
    function.print_calls_in(callers);
    function.print_calls_out();
  }
}

}  // namespace prof
