#include <map>
#include <unordered_map>

#include "collector/analysis/frames.h"
#include "collector/base/error.h"
#include "collector/base/units.h"
#include "collector/views/report/views.h"

namespace prof {
namespace {

constexpr size_t kFunctionsPerGroup = 3;  // enough to tell what a group does

// A sample belongs to one row of a table, and rows of one name form a group.
struct Grouping {
  std::string heading;
  std::function<uint32_t(const Sample&)> row_of;
  std::function<std::string(const Sample&)> name_of;
};

Grouping grouping_named(const Profile& profile, const std::string& name) {
  const auto process_of = [&profile](const Sample& sample) { return profile.threads[sample.thread].process; };
  const auto module_of = [&profile](const Sample& sample) {
    return profile.locations[profile.stacks[sample.stack].location].module;
  };
  if (name == "process") {
    return {"Process", process_of, [&profile, process_of](const Sample& sample) {
              const Process& process = profile.processes[process_of(sample)];
              return fmt::format("{} (pid {})", process_name(process), process.pid);
            }};
  }
  if (name == "program") {
    return {"Program", process_of, [&profile, process_of](const Sample& sample) {
              return std::string(process_name(profile.processes[process_of(sample)]));
            }};
  }
  if (name == "thread") {
    return {"Thread", &Sample::thread, [&profile](const Sample& sample) {
              const Thread& thread = profile.threads[sample.thread];
              return fmt::format("{} (tid {})", thread_name(profile, thread), thread.tid);
            }};
  }
  if (name == "module") {
    return {
        "Module", module_of, [&profile, module_of](const Sample& sample) {
          return std::string(module_of(sample) == kNone ? "(none)" : module_name(profile, module_of(sample)));
        }};
  }
  constexpr std::string_view kLabelPrefix = "label:";
  if (name.starts_with(kLabelPrefix) && name != kLabelPrefix) {
    return {"Label", &Sample::labels,
            [&profile, key = name.substr(kLabelPrefix.size())](const Sample& sample) {
              const std::string* value = find_label(profile, sample, key);
              return value == nullptr ? fmt::format("(no {})", key) : fmt::format("{}={}", key, *value);
            }};
  }
  throw Error(
      fmt::format("--group-by: '{}' is not one of process, program, thread, module, label:KEY", name));
}

template <class Key>
std::vector<std::pair<Key, int64_t>> heaviest_first(const std::map<Key, int64_t>& weights) {
  std::vector<std::pair<Key, int64_t>> ranked(weights.begin(), weights.end());
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  return ranked;
}

}  // namespace

void print_groups(const ViewContext& view, const std::string& grouping) {
  const auto [heading, row_of, name_of] = grouping_named(view.profile, grouping);
  std::map<std::string, std::vector<const Sample*>> members;
  std::unordered_map<uint32_t, std::vector<const Sample*>*> groups_of_rows;
  for (const Sample& sample : view.samples) {
    auto*& group = groups_of_rows[row_of(sample)];
    if (group == nullptr) group = &members[name_of(sample)];
    group->push_back(&sample);
  }
  std::map<std::string, int64_t> totals;
  for (const auto& [name, samples] : members) {
    int64_t& total = totals[name];
    for (const Sample* sample : samples) total += sample->value;
  }

  Table table{.heading = {{"Share", "Time"}, heading + ", then its hottest functions", "Module"}};
  const auto groups = heaviest_first(totals);
  for (const auto& [name, ns] : std::span(groups).first(view.shown_rows(groups.size()))) {
    table.rows.push_back(
        {.figures = {view.percent(ns), format_duration(ns)}, .name = name, .style = Style::bold});
    std::map<StackTree::Key, int64_t> self_times;
    for (const Sample* sample : members[name]) {
      self_times[view.tree[view.tree.node_of(sample->stack)].key] += sample->value;
    }
    const auto functions = heaviest_first(self_times);
    for (const auto& [key, self_ns] :
         std::span(functions).first(std::min(functions.size(), kFunctionsPerGroup))) {
      table.rows.push_back({{view.percent(self_ns), format_duration(self_ns)},
                            std::string(view.names[key].name),
                            std::string(view.names[key].module),
                            "    ",
                            Style::dim});
    }
  }
  view.printer.blank_line();
  view.printer.table(table);
  view.mention_hidden_rows(groups.size());
}

}  // namespace prof
