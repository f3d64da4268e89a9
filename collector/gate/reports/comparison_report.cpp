#include "collector/gate/reports/comparison_report.h"

#include <fmt/format.h>

#include "collector/base/units.h"
#include "collector/gate/estimator.h"
#include "collector/gate/reports/change_text.h"
#include "collector/gate/reports/comparison_tables.h"
#include "collector/gate/reports/figures.h"
#include "collector/views/values.h"

namespace prof::gate {
namespace {

// When samples cover less of the time than this, a note says that the tables do not account for the total.
constexpr double kWellSampledShare = 0.8;

std::string brief_text(const Culprit& change) {
  return change.function.label() + " " + own_change_text(change.time);
}

// "Slower: parse +30.0% and 1 more. Faster: solve -12.0%. "
std::string proven_changes_text(const std::vector<Culprit>& changes, Unit unit) {
  std::string text;
  for (const Trend trend : {Trend::grew, Trend::shrank}) {
    const auto has_trend = [&](const Culprit& change) { return change.time.trend == trend; };
    const auto count = std::ranges::count_if(changes, has_trend);
    if (count == 0) continue;
    text += fmt::format("{}: {}{}. ", views::capitalized(name_of(trend, unit)),
                        brief_text(*std::ranges::find_if(changes, has_trend)),
                        count > 1 ? fmt::format(" and {} more", count - 1) : "");
  }
  return text;
}

std::string diff_headline(const Comparison& comparison, const std::string& metric) {
  if (!comparison.design.can_prove()) return "Not comparable: a profile was cut short";
  const Unit unit = comparison.design.unit;
  const Trend trend = trend_of(comparison.evidence.total);
  std::string text = proven_changes_text(comparison.changes, unit);
  if (text.empty() && !comparison.changes.empty())
    text = fmt::format("Largest change: {}, not proven. ", brief_text(comparison.changes.front()));
  text += fmt::format("Total {} {}", gate_metric(metric).title,
                      totals_text(comparison, comparison.evidence.total));
  if (comparison.design.is_timed() && mean(comparison.run_totals[kBase]) == 0) return text;
  // Beside a function that changed, "within noise" would read as if nothing had.
  return trend != Trend::within_noise || comparison.changes.empty() ? text + ": " + name_of(trend, unit)
                                                                    : text;
}

ReportSection diff_section(const Comparison& comparison, const std::string& metric) {
  ReportSection section{.headline = diff_headline(comparison, metric)};
  const Unit unit = comparison.design.unit;
  bool grew = trend_of(comparison.evidence.total) == Trend::grew;
  for (const Culprit& change : comparison.changes) {
    grew = grew || change.time.trend == Trend::grew;
    if (change.time.is_proven()) {
      add_culprit_lines(change, unit, name_of(change.time.trend, unit) + std::string(": "), section.lines);
    } else {
      section.lines.push_back("not proven: " + culprit_text(change, unit));
    }
  }
  section.severity = grew || !comparison.design.can_prove() ? Severity::warning : Severity::fine;
  return section;
}

void add_caveats(const ComparisonResult& result, std::vector<std::string>& notes) {
  const Comparison& comparison = result.whole;
  if (result.metric == "wall") {
    notes.emplace_back(
        "Wall time is the sum of all threads' running and waiting, so more threads raise it. For the time "
        "that "
        "the user waits, use --metric elapsed.");
  }
  if (result.heap_is_unseen)
    notes.emplace_back("Some program's allocations could not be seen, so these figures leave them out.");
  const bool has_one_run_a_side = comparison.run_totals[kBase].size() == 1 &&
                                  comparison.run_totals[kNew].size() == 1 && comparison.design.can_prove();
  if (has_one_run_a_side && !comparison.design.is_timed()) {
    notes.emplace_back(
        "One run a side cannot show how the program varies between runs, so the intervals hold only the "
        "error of sampling.");
  } else if (has_one_run_a_side && !result.gate) {
    notes.push_back(
        fmt::format("One run a side cannot show the noise between runs, so {} is assumed for the machine and "
                    "{} for a function. Give several files a side, or use prof compare --together.",
                    limit_text(kAssumedMachineNoise), limit_text(kAssumedFunctionNoise)));
  }
  for (const size_t side : kSides) {
    const double total = mean(comparison.run_totals[side]);
    if (comparison.sampled[side] >= total * kWellSampledShare ||
        (result.gate && !result.gate->benchmarks.empty())) {
      continue;
    }
    notes.push_back(fmt::format("Samples cover only {} of the {} side's time.",
                                format_percent(comparison.sampled[side] / total), kSideNames[side]));
  }
  notes.insert(notes.end(), result.warnings.begin(), result.warnings.end());
}

void add_section(const Comparison& comparison, const std::string& name, ReportSection section, size_t rows,
                 CiReport& report) {
  if (comparison.design.can_prove())
    std::ranges::move(change_tables(comparison, rows), std::back_inserter(section.tables));
  section.size = mean(comparison.run_totals[kNew]) - mean(comparison.run_totals[kBase]);
  Finding finding{section.severity, name, section.headline, {}};
  if (section.severity != Severity::fine)
    finding.annotations =
        culprit_annotations(comparison.evidence.culprits, comparison.design.unit, section.headline);
  report.findings.push_back(std::move(finding));
  report.sections.push_back(std::move(section));
}

}  // namespace

double sampled_share(const Comparison& comparison, const AmountChange& time, size_t side) {
  return comparison.sampled[side] > 0 ? time.amount[side] / comparison.sampled[side] : 0;
}

Trend trend_of(const Interval& change) {
  if (!change.excludes_zero()) return Trend::within_noise;
  return change.low > 0 ? Trend::grew : Trend::shrank;
}

const char* name_of(Trend trend, Unit unit) {
  if (trend == Trend::within_noise) return "within noise";
  if (unit != Unit::nanoseconds) return trend == Trend::grew ? "grew" : "shrank";
  return trend == Trend::grew ? "slower" : "faster";
}

ReportSection summary_section(const ComparisonResult& result) {
  ReportSection section = result.gate ? verdict_section(result) : diff_section(result.whole, result.metric);
  add_caveats(result, section.notes);
  section.headline.insert(0, result.mishaps.lead());
  if (result.mishaps.differ()) section.severity = std::max(section.severity, Severity::warning);
  return section;
}

CiReport comparison_report(const ComparisonResult& result, size_t rows) {
  CiReport report{.title = result.gate ? "prof compare" : "prof diff"};
  ReportSection summary = summary_section(result);
  const bool is_per_iteration = result.gate && !result.gate->benchmarks.empty();
  std::vector<std::string> top;
  if (!result.caution().empty()) top.push_back("warning: " + result.caution());
  for (const size_t side : kSides) {
    top.push_back(fmt::format("{:4} {} {}: {}", kSideNames[side],
                              amount_text(result.whole.design.unit, mean(result.whole.run_totals[side])),
                              is_per_iteration ? "an iteration" : "a run", result.titles[side]));
  }
  summary.lines.insert(summary.lines.begin(), top.begin(), top.end());
  if (is_per_iteration) summary.tables.push_back(benchmark_table(result.gate->benchmarks, rows));
  add_section(result.whole, gate_metric(result.metric).title, std::move(summary), rows, report);
  for (const auto& [label, comparison] : result.labels) {
    ReportSection section = diff_section(comparison, result.metric);
    section.headline = "Label " + label + ": " + section.headline;
    add_section(comparison, label, std::move(section), rows, report);
  }
  return report;
}

}  // namespace prof::gate
