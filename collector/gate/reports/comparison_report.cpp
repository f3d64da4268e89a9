#include "collector/gate/reports/comparison_report.h"

#include <fmt/core.h>

#include "collector/base/units.h"
#include "collector/gate/estimator.h"
#include "collector/gate/reports/comparison_tables.h"
#include "collector/gate/reports/figures.h"
#include "collector/gate/run_set.h"

namespace prof::gate {
namespace {

// When samples cover less of the time than this, a note says that the tables do not account for the total.
constexpr double kWellSampledShare = 0.8;
constexpr size_t kFewPairs = 6;

std::string estimate_text(const Interval& change, const Design& design) {
  return fmt::format("{} ({} interval {})", change_text(change.estimate), limit_text(1 - design.error_rate),
                     range_text(change));
}

std::string verdict_headline(const ComparisonResult& result, const Gate& gate) {
  constexpr std::array<const char*, 3> kWords = {"Pass", "Regression", "Inconclusive"};
  return fmt::format("{}: {} {}, threshold {}", kWords.at(static_cast<size_t>(gate.decision.verdict)),
                     time_metric(result.metric).title,
                     estimate_text(gate.decision.change, result.whole.design), limit_text(gate.threshold));
}

std::string diff_headline(const Comparison& comparison, const std::string& metric) {
  const BySide<double> seconds = {mean(comparison.run_seconds[kBase]), mean(comparison.run_seconds[kNew])};
  const std::string times = fmt::format("{} {} to {}", time_metric(metric).title,
                                        seconds_text(seconds[kBase]), seconds_text(seconds[kNew]));
  if (seconds[kBase] == 0) return times;
  return fmt::format("{}, {}: {}", times, estimate_text(comparison.evidence.total, comparison.design),
                     name_of(trend_of(comparison.evidence.total)));
}

std::string culprit_text(const Culprit& culprit) {
  std::string text =
      fmt::format("{} went from {} to {} and adds {} to the total ({})", short_name(culprit.function.label()),
                  seconds_text(culprit.time.seconds[kBase]), seconds_text(culprit.time.seconds[kNew]),
                  change_text(culprit.time.change.estimate), range_text(culprit.time.change));
  if (culprit.site.name != culprit.function.name) text += ", under " + short_name(culprit.site.name);
  return text;
}

std::vector<Annotation> culprit_annotations(const Comparison& comparison, const std::string& headline) {
  std::vector<Annotation> annotations;
  for (const Culprit& culprit : comparison.evidence.culprits) {
    const std::string lead = annotations.empty() ? headline + ". " : "";
    annotations.push_back({lead + culprit_text(culprit) + ". Call path: " + path_text(culprit.path),
                           culprit.site.file, culprit.site.line});
  }
  return annotations;
}

void add_blame(const Comparison& comparison, const char* prefix, ReportSection& section) {
  for (const Culprit& culprit : comparison.evidence.culprits) {
    section.lines.push_back(prefix + culprit_text(culprit));
    section.lines.push_back("  call path: " + path_text(culprit.path));
    if (!culprit.site.file.empty()) {
      section.lines.push_back(fmt::format("  source: {}:{}", culprit.site.file, culprit.site.line));
    }
  }
}

std::string unexplained_regression(const Comparison& comparison) {
  const double gained = mean(comparison.run_seconds[kNew]) - mean(comparison.run_seconds[kBase]);
  if (comparison.sampled_seconds[kNew] - comparison.sampled_seconds[kBase] < gained / 2) {
    return "blame: time outside the samples, such as start-up or a program that could not be profiled";
  }
  return comparison.evidence.spread_out ? "blame: no one function; the slowdown is spread over the program"
                                        : "blame: no function stood out in these runs";
}

void add_gate(const Comparison& comparison, const Gate& gate, ReportSection& section) {
  const size_t pairs = comparison.run_seconds[kBase].size();
  const Evidence& evidence = comparison.evidence;
  section.lines.push_back(fmt::format("{} of runs in {}", format_count(pairs, "pair", "pairs"),
                                      seconds_text(gate.elapsed_seconds)));
  if (gate.decision.verdict == Verdict::regression) {
    section.severity = Severity::failure;
    if (gate.decision.basis == Basis::relative) {
      section.lines.push_back("measured against the unchanged code; the totals alone give " +
                              estimate_text(evidence.total, comparison.design));
    }
    if (evidence.culprits.empty()) section.lines.push_back(unexplained_regression(comparison));
    add_blame(comparison, "blame: ", section);
  } else if (gate.decision.verdict == Verdict::inconclusive) {
    section.severity = gate.strict ? Severity::failure : Severity::warning;
    add_blame(comparison, "suspect: ", section);
    section.notes.emplace_back(
        pairs < kFewPairs
            ? "Too few runs fit in the time budget to decide. Raise --budget, or shorten the commands."
            : "The runs ended with the threshold inside the interval. Raise --budget, or --threshold.");
  } else if (gate.decision.basis == Basis::relative) {
    section.notes.push_back(
        fmt::format("No function added {} against the rest. A slowdown of most of the program alike is ruled "
                    "out only above {}.",
                    limit_text(gate.threshold), change_text(evidence.total.high)));
  }
}

void add_caveats(const ComparisonResult& result, std::vector<std::string>& notes) {
  const Comparison& comparison = result.whole;
  if (comparison.run_seconds[kBase].size() == 1 && comparison.run_seconds[kNew].size() == 1 && !result.gate) {
    notes.push_back(
        fmt::format("One run a side cannot show the noise between runs, so {} is assumed for the machine and "
                    "{} for a function. "
                    "Give several files a side, or use prof compare.",
                    limit_text(kAssumedMachineNoise), limit_text(kAssumedFunctionNoise)));
  }
  for (const size_t side : kSides) {
    const double total = mean(comparison.run_seconds[side]);
    if (comparison.sampled_seconds[side] >= total * kWellSampledShare) continue;
    notes.push_back(fmt::format("Samples cover only {} of the {} side's time.",
                                format_percent(comparison.sampled_seconds[side] / total), kSideNames[side]));
  }
  notes.insert(notes.end(), result.warnings.begin(), result.warnings.end());
}

void add_diff(const Comparison& comparison, const std::string& name, ReportSection section,
              CiReport& report) {
  const bool slower =
      trend_of(comparison.evidence.total) == Trend::slower || !comparison.evidence.culprits.empty();
  section.severity = slower ? Severity::warning : Severity::fine;
  add_blame(comparison, "slower: ", section);
  report.findings.push_back(
      {section.severity, name, section.headline, culprit_annotations(comparison, section.headline)});
  report.sections.push_back(std::move(section));
}

void add_page_nodes(const Comparison& comparison, uint32_t root, std::vector<views::DiffPageNode>& nodes) {
  const auto first = static_cast<uint32_t>(nodes.size());
  for (const PathChange& path : comparison.paths) {
    nodes.push_back({path.parent == kNone ? root : first + path.parent, path.function,
                     path.total.seconds[kBase], path.total.seconds[kNew],
                     path.total.trend == Trend::within_noise});
  }
}

}  // namespace

double sampled_share(const Comparison& comparison, const TimeChange& time, size_t side) {
  return comparison.sampled_seconds[side] > 0 ? time.seconds[side] / comparison.sampled_seconds[side] : 0;
}

Trend trend_of(const Interval& change) {
  if (!change.excludes_zero()) return Trend::within_noise;
  return change.low > 0 ? Trend::slower : Trend::faster;
}

const char* name_of(Trend trend) {
  if (trend == Trend::within_noise) return "within noise";
  return trend == Trend::slower ? "slower" : "faster";
}

CiReport comparison_report(const ComparisonResult& result, size_t rows) {
  const Comparison& whole = result.whole;
  CiReport report{.title = result.gate ? "prof compare" : "prof diff"};
  ReportSection section{.tables = change_tables(whole, rows)};
  for (const size_t side : kSides) {
    section.lines.push_back(fmt::format("{:4} {} a run: {}", kSideNames[side],
                                        seconds_text(mean(whole.run_seconds[side])), result.titles[side]));
  }
  add_caveats(result, section.notes);
  if (result.gate) {
    section.headline = verdict_headline(result, *result.gate);
    add_gate(whole, *result.gate, section);
    Finding finding{section.severity, time_metric(result.metric).title, section.headline, {}};
    if (section.severity != Severity::fine)
      finding.annotations = culprit_annotations(whole, section.headline);
    report.findings.push_back(std::move(finding));
    report.sections.push_back(std::move(section));
  } else {
    section.headline = diff_headline(whole, result.metric);
    add_diff(whole, time_metric(result.metric).title, std::move(section), report);
  }
  for (const auto& [label, comparison] : result.labels) {
    add_diff(comparison, label,
             {.headline = "Label " + label + ": " + diff_headline(comparison, result.metric),
              .tables = change_tables(comparison, rows)},
             report);
  }
  return report;
}

views::DiffPage comparison_page(const ComparisonResult& result) {
  const ReportSection summary = comparison_report(result, 0).sections.front();
  views::DiffPage page{.base_title = result.titles[kBase],
                       .new_title = result.titles[kNew],
                       .metric = time_metric(result.metric).title,
                       .verdict = summary.headline};
  // The first lines name the sides, which the page does itself.
  page.notes.assign(summary.lines.begin() + kSides.size(), summary.lines.end());
  page.notes.insert(page.notes.end(), summary.notes.begin(), summary.notes.end());
  if (result.labels.empty()) add_page_nodes(result.whole, kNone, page.nodes);
  for (const auto& [label, comparison] : result.labels) {
    page.nodes.push_back({kNone, label, comparison.sampled_seconds[kBase], comparison.sampled_seconds[kNew],
                          !comparison.evidence.total.excludes_zero()});
    add_page_nodes(comparison, static_cast<uint32_t>(page.nodes.size() - 1), page.nodes);
  }
  return page;
}

}  // namespace prof::gate
