#include "collector/gate/budgets.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "collector/analysis/frames.h"
#include "collector/analysis/name_search.h"
#include "collector/analysis/quality.h"
#include "collector/base/error.h"
#include "collector/base/units.h"
#include "collector/gate/labels.h"
#include "collector/gate/metrics.h"
#include "collector/gate/name_search.h"

namespace prof::gate {
namespace {

using SampleGroups = std::map<std::string, Selected>;

// Of a 95% interval.
constexpr double kStandardErrors = 1.96;

[[noreturn]] void throw_no_match(const char* kind, const std::string& wanted,
                                 const std::vector<std::string>& names) {
  const std::string suggestion = analysis::did_you_mean(names, wanted);
  throw Error(fmt::format("no {} in the profile matches '{}'{}", kind, wanted,
                          suggestion.empty() ? "; prof report lists those that were sampled" : suggestion));
}

// Wilson's interval for a count of samples, which unlike the usual one holds for few samples or none.
Interval sampling_interval(analysis::Estimate sum, const Selected& selected) {
  const double per_sample = sum.value > 0 ? sum.variance / sum.value : selected.unseen;
  const double shift = kStandardErrors * kStandardErrors * per_sample / 2;
  const double reach = std::sqrt(kStandardErrors * kStandardErrors * sum.variance + shift * shift);
  return {sum.value, std::max(sum.value + shift - reach, 0.0), sum.value + shift + reach + selected.lost};
}

Interval share_interval(const Interval& part, const Interval& rest) {
  const auto share_of = [](double some, double others) { return some > 0 ? some / (some + others) : 0; };
  return {share_of(part.estimate, rest.estimate), share_of(part.low, rest.high),
          share_of(part.high, rest.low)};
}

SampleGroups groups_to_check(const Profile& profile, const analysis::Selection& selection,
                             const std::string& per_label) {
  Selected selected = select_amounts(profile, selection);
  if (!filters_match(profile, selection, selected)) throw Error("no sample passes the filters");
  SampleGroups groups;
  if (per_label.empty()) {
    groups[""] = std::move(selected);
    return groups;
  }
  groups = samples_by_label(profile, selected, per_label);
  // A test that leaks nothing has kept its budget.
  for (const LabelSet& labels : profile.label_sets) {
    for (const auto& [key, value] : labels) {
      if (key == per_label && selected.unit != Unit::nanoseconds && !selection.filters())
        groups.try_emplace(key + "=" + value, selected.emptied());
    }
  }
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

// `charged` is empty for a budget on all the samples.
BudgetResult check_samples(const Profile& profile, const Selected& selected,
                           const std::vector<FunctionId>& charged, const Budget& budget) {
  std::map<FunctionId, int64_t> by_function;
  analysis::Estimate part;
  analysis::Estimate rest;
  for (size_t i = 0; i < selected.samples.size(); ++i) {
    const Sample& sample = selected.samples[i];
    const FunctionId function = charged.empty() ? kNone : charged[sample.stack];
    if (function != kNone) by_function[function] += sample.value;
    (charged.empty() || function != kNone ? part : rest) += selected.estimate(i);
  }
  Interval value = sampling_interval(part, selected);
  value = budget.unit == LimitUnit::fraction ? share_interval(value, sampling_interval(rest, selected))
                                             : value.times(per_run_scale(profile, selected.unit));
  BudgetResult result{budget, "", value.estimate};
  if (selected.unit != Unit::nanoseconds) result.sampled = value;
  if (!by_function.empty()) {
    const auto heaviest =
        std::ranges::max_element(by_function, {}, [](const auto& row) { return row.second; });
    result.file = profile.functions[heaviest->first].file;
    result.line = profile.functions[heaviest->first].line;
  }
  return result;
}

void check_groups(const Profile& profile, const analysis::Selection& selection, const SampleGroups& groups,
                  const Budget& budget, std::vector<BudgetResult>& results) {
  const std::vector<FunctionId> charged =
      budget.subject.empty() ? std::vector<FunctionId>() : charged_functions(profile, selection, budget);
  const bool kernel_counted_it = budget.measure == Measure::cpu && groups.contains("") &&
                                 !selection.filters() && profile.summary.cpu_ns > 0;
  for (const auto& [label, selected] : groups) {
    BudgetResult& result = results.emplace_back(check_samples(profile, selected, charged, budget));
    result.label = label;
    if (kernel_counted_it)
      result.value = static_cast<double>(profile.summary.cpu_ns) * per_run_scale(profile, Unit::nanoseconds);
    if (result.value == 0 && budget.subject.empty() && budget.unit == LimitUnit::seconds)
      throw Error("the profile holds no time to check; prof info says why");
  }
}

BudgetResult check_label(const Profile& profile, const analysis::Selection& selection, const Budget& budget) {
  const std::string key = budget.subject.substr(0, budget.subject.find('='));
  const SampleGroups groups = samples_by_label(profile, select_amounts(profile, selection), key);
  const auto group = groups.find(budget.subject);
  if (group != groups.end()) return check_samples(profile, group->second, {}, budget);
  std::vector<std::string> names;
  for (const LabelSet& labels : profile.label_sets) {
    for (const auto& label : labels) names.push_back(label.first + "=" + label.second);
  }
  throw_no_match("label", budget.subject, names);
}

double peak_resident_bytes(const Profile& profile, const analysis::Selection& selection) {
  analysis::Selection others = selection;
  others.processes.clear();
  if (others.filters()) throw Error("--max-resident is of a whole process, so --process is its only filter");
  const std::vector<bool> selected = analysis::selected_processes(profile, selection);
  if (std::ranges::count(selected, true) == 0 && selection.filters())
    throw Error("no process passes the filters");
  uint64_t most = 0;
  for (ProcessId id = 0; id < selected.size(); ++id) {
    if (selected[id]) most = std::max(most, profile.processes[id].memory.peak_resident_bytes);
  }
  if (most == 0)
    throw Error("this profile has no resident memory: record it again with this version of prof");
  return static_cast<double>(most);
}

// The selection with the budget's own metric, if it has one.
analysis::Selection selection_for(const Budget& budget, analysis::Selection selection) {
  const MeasureInfo& info = info_on(budget.measure);
  if (info.metric != nullptr) selection.metric = info.metric;
  const Metric& metric = gate_metric(selection.metric);
  if (budget.unit == LimitUnit::seconds && metric.unit != Unit::nanoseconds) {
    throw Error(fmt::format("--{} limits a time, which --metric {} is not; use --max-{}", info.option,
                            metric.name, metric.name));
  }
  return selection;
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

bool is_past_limit(const Budget& budget, double value) {
  // A value that equals its limit keeps it, however each was rounded on the way.
  constexpr double kRoundingSlack = 1e-12;
  const double excess = info_on(budget.measure).is_floor() ? budget.limit - value : value - budget.limit;
  return excess > budget.limit * kRoundingSlack;
}

}  // namespace

bool BudgetResult::broken() const { return is_past_limit(budget, sampled ? sampled->low : value); }

bool BudgetResult::unsure() const { return sampled && !broken() && is_past_limit(budget, sampled->high); }

std::vector<BudgetResult> check_budgets(const Profile& profile, const analysis::Selection& selection,
                                        const std::string& per_label, const std::vector<Budget>& budgets) {
  std::vector<BudgetResult> results;
  if (!profile.summary.finished) results.push_back({{Measure::finished, "", 1}, "", 0});
  std::map<std::string, SampleGroups> by_metric;
  const auto groups_of = [&](const analysis::Selection& chosen) -> const SampleGroups& {
    const auto [entry, is_new] = by_metric.try_emplace(chosen.metric);
    if (is_new) entry->second = groups_to_check(profile, chosen, per_label);
    return entry->second;
  };
  for (const Budget& budget : budgets) {
    const MeasureInfo& info = info_on(budget.measure);
    const analysis::Selection chosen = selection_for(budget, selection);
    if (budget.measure == Measure::resident) {
      results.push_back({budget, "", peak_resident_bytes(profile, selection)});
    } else if (budget.measure == Measure::label_time) {
      results.push_back(check_label(profile, chosen, budget));
    } else if (info.metric != nullptr || info.subject != BudgetSubject::none) {
      check_groups(profile, chosen, groups_of(chosen), budget, results);
    } else {
      groups_of(chosen);  // refuses a selection that does not suit the profile
      results.push_back({budget, "", quality_value(profile, budget.measure)});
    }
  }
  if (std::ranges::any_of(results, [](const BudgetResult& result) { return result.sampled.has_value(); })) {
    if (const uint64_t unseen = programs_with_unseen_heap(profile, selection); unseen > 0)
      results.push_back({{Measure::unseen_heap, "", 0}, "", static_cast<double>(unseen)});
  }
  return results;
}

}  // namespace prof::gate
