#include "collector/views/report/groups.h"

#include <map>

#include "collector/analysis/commands.h"
#include "collector/analysis/ranking.h"
#include "collector/base/error.h"
#include "collector/views/report/views.h"

namespace prof::views {
namespace {

constexpr size_t kFunctionsPerGroup = 3;  // enough to tell what a group does

GroupSums::Grouping grouping_named(const Profile& profile, const std::vector<FunctionId>& leaves,
                                   const std::string& name) {
  const auto process_of = [&profile](const Sample& sample) { return profile.threads[sample.thread].process; };
  const auto module_of = [&profile, &leaves](const Sample& sample) {
    return profile.functions[leaves[sample.stack]].module;
  };
  if (name == "process") {
    return {"Process", process_of,
            [&profile, process_of, labels = analysis::command_labels(profile)](const Sample& sample) {
              const ProcessId id = process_of(sample);
              return fmt::format("{} (pid {})", labels[id], profile.processes[id].pid);
            }};
  }
  if (name == "program") {
    return {"Program", process_of, [&profile, process_of](const Sample& sample) {
              return std::string(analysis::process_name(profile.processes[process_of(sample)]));
            }};
  }
  if (name == "thread") {
    return {"Thread", &Sample::thread,
            [&profile, labels = analysis::thread_labels(profile)](const Sample& sample) {
              return fmt::format("{} (tid {})", labels[sample.thread], profile.threads[sample.thread].tid);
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

GroupSums::GroupSums(const Profile& profile, const std::string& grouping, const analysis::FrameFold& fold)
    : profile_(profile), grouping_(grouping_named(profile, leaves_, grouping)) {
  leaves_.reserve(profile.stacks.size());
  for (const SourceFrame* leaf : analysis::shown_leaves(profile, fold)) leaves_.push_back(leaf->function);
}

void GroupSums::add(std::span<const Sample> samples) {
  sums_.add(samples, [this](const Sample& sample) {
    const uint32_t row = grouping_.row_of(sample) + 1;
    if (row >= groups_.size()) groups_.resize(row + 1, kNone);
    if (groups_[row] == kNone) groups_[row] = names_.id(grouping_.name_of(sample));
    return analysis::OriginSums::Origin{groups_[row], leaves_[sample.stack], kNone};
  });
}

void GroupSums::for_each(const std::function<void(const std::string&, FunctionId, int64_t)>& visit) const {
  for (const auto& sum : totals_) {
    const auto [group, leaf, unused] = sum.origin;
    visit(names_[group], leaf, sum.value);
  }
}

void print_groups(const ViewContext& view, const GroupSums& groups) {
  struct Sums {
    std::map<std::string, int64_t> totals;
    std::map<std::string, std::map<analysis::Key, int64_t>> selves;
  };
  const auto sums_of = [&](const GroupSums& summed) {
    Sums sums;
    summed.for_each([&](const std::string& group, FunctionId leaf, int64_t value) {
      sums.totals[group] += value;
      sums.selves[group][view.functions.key(leaf)] += value;
    });
    return sums;
  };
  Sums values = sums_of(groups);
  Sums variances = view.variances && view.variances->groups ? sums_of(*view.variances->groups) : Sums();

  Table table{
      .heading = {view.headings("Share"), groups.heading() + ", then its hottest functions", "Module"}};
  for (const auto& [name, total] : analysis::heaviest_first(values.totals, view.options.limit)) {
    table.rows.push_back(
        {.figures = view.cells({total, variances.totals[name]}), .name = name, .style = Style::bold});
    for (const auto& [key, self] : analysis::heaviest_first(values.selves[name], kFunctionsPerGroup)) {
      Table::Row& row = table.rows.emplace_back(view.row(key, {self, variances.selves[name][key]}));
      row.indent = "    ";
      row.style = Style::dim;
    }
  }
  view.print(table, values.totals.size());
}

}  // namespace prof::views
