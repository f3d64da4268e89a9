#include "collector/gate/budgets.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "collector/analysis/frames.h"
#include "collector/analysis/quality.h"
#include "collector/base/error.h"
#include "collector/base/units.h"
#include "collector/gate/labels.h"
#include "collector/gate/name_search.h"
#include "collector/gate/time_metric.h"

namespace prof::gate {
namespace {

using SampleGroups = std::map<std::string, std::vector<Sample>>;

[[noreturn]] void throw_no_match(const char* kind, const std::string& wanted,
                                 const std::vector<std::string>& names) {
  std::string message = fmt::format("no {} in the profile matches '{}'", kind, wanted);
  const std::vector<std::string> near = near_names(names, wanted);
  for (size_t i = 0; i < near.size(); ++i) {
    message += fmt::format("{}'{}'", i == 0 ? "; did you mean " : " or ", near[i]);
  }
  throw Error(message + (near.empty() ? "; prof report lists those that were sampled" : "?"));
}

double seconds_per_run(const Profile& profile, int64_t ns) {
  return to_seconds(ns) / std::max(profile.summary.runs, 1U);
}

SampleGroups groups_to_check(const Profile& profile, const analysis::Selection& selection,
                             const std::string& per_label) {
  std::vector<Sample> samples = select_time(profile, selection);
  if (samples.empty() && selection.filters()) throw Error("no sample passes the filters");
  if (per_label.empty()) return {{"", std::move(samples)}};
  SampleGroups groups = samples_by_label(profile, samples, per_label);
  check_label_value_count(groups.size(), per_label);
  return groups;
}

// For each stack, the innermost matching function that its time counts for, or kNone.
std::vector<FunctionId> charged_functions(const Profile& profile, const analysis::Selection& selection,
                                          const Budget& budget) {
  const std::vector<bool> matches = functions_named(profile, budget.subject);
  if (std::ranges::find(matches, true) == matches.end()) {
    std::vector<std::string> names;
    names.reserve(profile.functions.size());
    for (const Function& function : profile.functions) names.push_back(function.name);
    throw_no_match("function", budget.subject, names);
  }
  const bool leaf_only = budget.measure == Measure::self_time || budget.measure == Measure::self_share;
  std::vector<FunctionId> charged;
  charged.reserve(profile.stacks.size());
  const analysis::InterpreterFold fold(profile, selection, std::array{budget.subject});
  for (StackId id = 0; id < profile.stacks.size(); ++id) {
    const StackNode& node = profile.stacks[id];
    FunctionId function = node.parent == kNone ? kNone : charged[node.parent];
    for (const SourceFrame& frame : profile.locations[node.location].frames) {
      if (leaf_only && !fold.hides(id, id)) function = kNone;
      if (matches[frame.function]) function = frame.function;
    }
    charged.push_back(function);
  }
  return charged;
}

void check_function(const Profile& profile, const analysis::Selection& selection, const SampleGroups& groups,
                    const Budget& budget, std::vector<BudgetResult>& results) {
  const std::vector<FunctionId> charged = charged_functions(profile, selection, budget);
  for (const auto& [label, samples] : groups) {
    std::map<FunctionId, int64_t> by_function;
    int64_t ns = 0;
    for (const Sample& sample : samples) {
      if (charged[sample.stack] == kNone) continue;
      by_function[charged[sample.stack]] += sample.value;
      ns += sample.value;
    }
    const bool is_share = info_on(budget.measure).unit == LimitUnit::fraction;
    BudgetResult result{budget, label,
                        is_share ? share(ns, analysis::total_value(samples)) : seconds_per_run(profile, ns)};
    if (!by_function.empty()) {
      const auto heaviest =
          std::ranges::max_element(by_function, {}, [](const auto& row) { return row.second; });
      result.file = profile.functions[heaviest->first].file;
      result.line = profile.functions[heaviest->first].line;
    }
    results.push_back(std::move(result));
  }
}

void check_total(const Profile& profile, analysis::Selection selection, const std::string& per_label,
                 const Budget& budget, std::vector<BudgetResult>& results) {
  selection.metric = budget.measure == Measure::wall ? "wall" : "cpu";
  const bool kernel_counted_it = budget.measure == Measure::cpu && per_label.empty() &&
                                 !selection.filters() && profile.summary.cpu_ns > 0;
  for (const auto& [label, samples] : groups_to_check(profile, selection, per_label)) {
    const int64_t ns = kernel_counted_it ? profile.summary.cpu_ns : analysis::total_value(samples);
    if (ns == 0) throw Error("the profile holds no time to check; prof info says why");
    results.push_back({budget, label, seconds_per_run(profile, ns)});
  }
}

BudgetResult check_label(const Profile& profile, const analysis::Selection& selection, const Budget& budget) {
  const std::string key = budget.subject.substr(0, budget.subject.find('='));
  const SampleGroups groups = samples_by_label(profile, select_time(profile, selection), key);
  const auto group = groups.find(budget.subject);
  if (group != groups.end())
    return {budget, "", seconds_per_run(profile, analysis::total_value(group->second))};
  std::vector<std::string> names;
  for (const LabelSet& labels : profile.label_sets) {
    for (const auto& label : labels) names.push_back(label.first + "=" + label.second);
  }
  throw_no_match("label", budget.subject, names);
}

double quality_value(const Profile& profile, Measure measure) {
  const analysis::Quality quality = analysis::assess_quality(profile);
  const auto samples = static_cast<double>(quality.samples + quality.wait_samples);
  const auto lost = static_cast<double>(quality.lost_samples);
  // An empty profile must not pass a floor.
  if (measure == Measure::complete_stacks) return samples > 0 ? quality.complete_stacks : 0;
  if (measure == Measure::named_frames) return samples > 0 ? quality.named_frames : 0;
  if (measure == Measure::lost_samples) return lost > 0 ? lost / (lost + samples) : 0;
  if (measure == Measure::samples) return static_cast<double>(quality.samples);
  double unprofiled = 0;
  for (const Unprofiled& program : profile.summary.unprofiled)
    unprofiled += static_cast<double>(program.count);
  return unprofiled;
}

}  // namespace

bool BudgetResult::broken() const {
  // A value that equals its limit keeps it, however each was rounded on the way.
  constexpr double kRoundingSlack = 1e-12;
  const double excess = info_on(budget.measure).is_floor() ? budget.limit - value : value - budget.limit;
  return excess > budget.limit * kRoundingSlack;
}

std::vector<BudgetResult> check_budgets(const Profile& profile, const analysis::Selection& selection,
                                        const std::string& per_label, const std::vector<Budget>& budgets) {
  std::vector<BudgetResult> results;
  if (!profile.summary.finished) results.push_back({{Measure::finished, "", 1}, "", 0});
  const SampleGroups groups = groups_to_check(profile, selection, per_label);
  for (const Budget& budget : budgets) {
    if (budget.measure == Measure::cpu || budget.measure == Measure::wall) {
      check_total(profile, selection, per_label, budget, results);
    } else if (budget.measure == Measure::label_time) {
      results.push_back(check_label(profile, selection, budget));
    } else if (info_on(budget.measure).has_subject) {
      check_function(profile, selection, groups, budget, results);
    } else {
      results.push_back({budget, "", quality_value(profile, budget.measure)});
    }
  }
  return results;
}

}  // namespace prof::gate
