#include <map>
#include <unordered_map>

#include "collector/analysis/ranking.h"
#include "collector/base/error.h"
#include "collector/views/report/views.h"

namespace prof::views {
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
              return fmt::format("{} (pid {})", analysis::process_name(process), process.pid);
            }};
  }
  if (name == "program") {
    return {"Program", process_of, [&profile, process_of](const Sample& sample) {
              return std::string(analysis::process_name(profile.processes[process_of(sample)]));
            }};
  }
  if (name == "thread") {
    return {"Thread", &Sample::thread, [&profile](const Sample& sample) {
              const Thread& thread = profile.threads[sample.thread];
              return fmt::format("{} (tid {})", analysis::thread_name(profile, thread), thread.tid);
            }};
  }
  if (name == "module") {
    return {"Module", module_of, [&profile, module_of](const Sample& sample) {
              return std::string(
                  module_of(sample) == kNone ? "(none)" : analysis::module_name(profile, module_of(sample)));
            }};
  }
  constexpr std::string_view kLabelPrefix = "label:";
  if (name.starts_with(kLabelPrefix) && name != kLabelPrefix) {
    return {"Label", &Sample::labels,
            [&profile, key = name.substr(kLabelPrefix.size())](const Sample& sample) {
              const std::string* value = analysis::find_label(profile, sample, key);
              return value == nullptr ? fmt::format("(no {})", key) : fmt::format("{}={}", key, *value);
            }};
  }
  throw Error(
      fmt::format("--group-by: '{}' is not one of process, program, thread, module, label:KEY", name));
}

}  // namespace

void print_groups(const ViewContext& view, const std::string& grouping) {
  const auto [heading, row_of, name_of] = grouping_named(view.profile, grouping);
  Interner<std::string> names;
  std::unordered_map<uint32_t, uint32_t> group_of_row;
  std::vector<std::map<analysis::Key, int64_t>> self_values;  // by group
  for (const Sample& sample : view.samples) {
    const auto [group, is_new] = group_of_row.try_emplace(row_of(sample));
    if (is_new) group->second = names.id(name_of(sample));
    self_values.resize(names.size());
    self_values[group->second][view.tree[view.tree.node_of[sample.stack]].key] += sample.value;
  }
  std::map<std::string, int64_t> totals;
  for (uint32_t group = 0; group < names.size(); ++group) {
    for (const auto& [key, value] : self_values[group]) totals[names[group]] += value;
  }

  Table table{.heading = {{"Share", view.heading()}, heading + ", then its hottest functions", "Module"}};
  for (const auto& [name, total] : analysis::heaviest_first(totals, view.options.limit)) {
    table.rows.push_back(
        {.figures = {view.percent(total), view.amount(total)}, .name = name, .style = Style::bold});
    for (const auto& [key, self] :
         analysis::heaviest_first(self_values[names.id(name)], kFunctionsPerGroup)) {
      Table::Row& row = table.rows.emplace_back(view.row(key, self));
      row.indent = "    ";
      row.style = Style::dim;
    }
  }
  view.print(table, totals.size());
}

}  // namespace prof::views
