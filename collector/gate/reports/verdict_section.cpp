// What `prof compare` says of its verdict, and of what the verdict does not cover.
#include <fmt/ranges.h>

#include <span>

#include "collector/base/units.h"
#include "collector/gate/reports/change_text.h"
#include "collector/gate/reports/comparison_report.h"
#include "collector/gate/reports/figures.h"

namespace prof::gate {
namespace {

using Lines = std::vector<std::string>;

const char* verdict_word(const Decision& decision) {
  if (decision.verdict == Verdict::regression) return "Regression";
  if (decision.verdict == Verdict::inconclusive) return "Inconclusive";
  return decision.improved() ? "Improved" : "Pass";
}

bool elapsed_time_grew(const Gate& gate) {
  return gate.decision.verdict != Verdict::regression && gate.elapsed && gate.elapsed->grew;
}

std::string headline_of(const ComparisonResult& result, const Gate& gate) {
  const Design& design = result.whole.design;
  const std::string measure = gate.benchmarks.empty()
                                  ? gate_metric(result.metric).title
                                  : "time per iteration of " + gate.benchmarks.front().name;
  if (gate.lacks_iteration_times() && gate.decision.verdict != Verdict::regression)
    return fmt::format("Inconclusive: {} varies its iteration count, so {} says nothing of {}",
                       gate.harness->harness, measure, design.is_timed() ? "speed" : "the code");
  if (!design.can_prove()) return "Inconclusive: a profile was cut short";
  if (result.heap_is_unseen && gate.decision.verdict == Verdict::inconclusive)
    return "Inconclusive: some program's allocations could not be seen";
  if (result.mishaps.differ() && gate.decision.verdict == Verdict::inconclusive)
    return "Inconclusive: the two sides did not end alike";
  std::string text = fmt::format("{}: {} {}, threshold {}", verdict_word(gate.decision), measure,
                                 design.is_timed() ? estimate_text(gate.decision.change, design)
                                                   : totals_text(result.whole, gate.decision.change),
                                 limit_text(gate.plan.threshold));
  if (elapsed_time_grew(gate))
    text += "; but elapsed time grew" +
            (gate.elapsed->on_shared_cpu ? "" : " " + change_text(gate.elapsed->change.estimate));
  if (gate.lacks_iteration_times())
    text += fmt::format("; but {} varies its iteration count", gate.harness->harness);
  return text;
}

void add_causes(const Comparison& comparison, const Gate& gate, const std::vector<Culprit>& causes,
                const std::string& prefix, Lines& lines) {
  for (const Culprit& cause : causes) add_culprit_lines(cause, comparison.design.unit, prefix, lines);
  if (!causes.empty() || !gate.benchmarks.empty()) return;
  const Evidence& evidence = comparison.evidence;
  if (evidence.outside_samples) {
    lines.push_back(prefix +
                    "time outside the samples, such as start-up or a program that could not be profiled");
  } else {
    lines.push_back(prefix + (evidence.spread_out ? "no one function; the change is spread over the program"
                                                  : "no function stood out in these runs"));
  }
}

void add_harness_notes(const Comparison& comparison, const Gate& gate, Lines& notes) {
  if (!gate.harness) return;
  if (const Lines& names = gate.unmatched_benchmarks; !names.empty()) {
    constexpr size_t kMostNamed = 10;
    notes.push_back(
        fmt::format("Not compared, since some runs lack them: {}{}",
                    fmt::join(std::span(names).first(std::min(names.size(), kMostNamed)), ", "),
                    names.size() > kMostNamed ? fmt::format(" and {} more", names.size() - kMostNamed) : ""));
  }
  std::string note =
      fmt::format("{} picks its iteration count to fill a fixed time. ", gate.harness->harness);
  if (!comparison.design.is_timed()) {
    note += "Fix the count: ";
  } else if (gate.benchmarks.empty()) {
    note += "Let it print its report, with the same benchmarks on both sides, or fix the count: ";
  } else {
    note += "These are the times per iteration that it reported. ";
    note += comparison.functions.empty()
                ? "To see which functions changed, run one benchmark, or fix the count: "
                : "The functions' times are scaled to match, any set-up included. For exact ones, fix the "
                  "count: ";
  }
  notes.push_back(note.append(gate.harness->fixing_flag));
}

void add_together_notes(const ComparisonResult& result, const Gate& gate, Lines& notes) {
  const Design& design = result.whole.design;
  if (gate.hidden_on_one_cpu) {
    notes.push_back(
        fmt::format("Together on one CPU the change is only {}. It shows when threads run in parallel, so "
                    "these runs were in turn.",
                    change_text(gate.hidden_on_one_cpu->estimate)));
  } else if (design.together) {
    notes.emplace_back(
        "One CPU hides contention between threads, and what they gain by running in parallel. --metric "
        "elapsed "
        "sees both.");
  } else if (gate.asked_for_together && design.is_timed()) {
    notes.push_back(fmt::format(
        "The commands ran in turn despite --together: on one CPU, {} would count the other command's turns.",
        result.metric == "cpu" ? "the harness's clock" : gate_metric(result.metric).title));
  }
  if (design.sharing_cost.estimate > 1) {
    notes.push_back(
        fmt::format("Sharing a CPU and its caches made the runs {:.2f} times as long. Changes are of the "
                    "time alone. A build "
                    "that needs more cache may seem slower than it is.",
                    design.sharing_cost.estimate));
  }
}

std::string advice_on_inconclusive(const ComparisonResult& result, const Gate& gate) {
  if (gate.is_of_files())
    return "The threshold is inside the interval. Give more files a side, record with a shorter "
           "--heap-interval, or raise --threshold.";
  const size_t few_pairs = result.whole.design.is_timed() ? kFirstLookPairs : kFirstUntimedLookPairs;
  std::string advice =
      result.whole.run_totals[kBase].size() < few_pairs
          ? "Too few runs fit in the time budget to decide. Raise --budget, or shorten the commands."
          : "The runs ended with the threshold inside the interval. Raise --budget, or --threshold.";
  if (!gate.asked_for_together && result.metric == "cpu" && (!gate.harness || gate.harness->times_are_cpu))
    advice += " If both commands can run at once, --together needs far fewer runs.";
  if (gate.heap_interval > 1) advice += " A shorter --heap-interval lowers the error of sampling.";
  return advice;
}

Lines notes_on(const ComparisonResult& result, const Gate& gate) {
  const Interval& total = result.whole.evidence.total;
  Lines notes;
  if (elapsed_time_grew(gate)) {
    notes.push_back(fmt::format(
        "Elapsed time{} went from {} to {}, {}: the new build waits more, or does less in parallel. To gate "
        "on "
        "that, use --metric elapsed.",
        gate.elapsed->on_shared_cpu ? " on the shared CPU" : "", seconds_text(gate.elapsed->seconds[kBase]),
        seconds_text(gate.elapsed->seconds[kNew]), estimate_text(gate.elapsed->change, Design::last_look())));
  }
  add_harness_notes(result.whole, gate, notes);
  if (gate.decision.verdict == Verdict::inconclusive && !gate.lacks_iteration_times()) {
    if (!result.heap_is_unseen && !result.mishaps.differ() && result.whole.design.can_prove())
      notes.push_back(advice_on_inconclusive(result, gate));
  } else if (gate.decision.basis == Basis::resolution) {
    notes.push_back(
        fmt::format("{} of the base is less than sampling can see. Growth is ruled out only above {}; for "
                    "less, give a shorter --heap-interval.",
                    limit_text(gate.plan.threshold),
                    amount_text(result.whole.design.unit, result.whole.evidence.growth.high)));
  } else if (gate.decision.verdict == Verdict::pass && gate.decision.basis == Basis::relative) {
    notes.push_back(
        fmt::format("No function added {} against the rest. A slowdown of most of the program alike is ruled "
                    "out only above {}.",
                    limit_text(gate.plan.threshold), change_text(total.high)));
  }
  if (gate.plan.precision && total.reach() > *gate.plan.precision) {
    notes.push_back(fmt::format("The runs ended before the change was known to within {}. Raise --budget.",
                                limit_text(*gate.plan.precision)));
  }
  add_together_notes(result, gate, notes);
  return notes;
}

std::string runs_text(const Comparison& comparison, const Gate& gate) {
  const std::string text =
      fmt::format("{} of runs {} in {}", format_count(comparison.run_totals[kBase].size(), "pair", "pairs"),
                  comparison.design.together ? "together" : "in turn", seconds_text(gate.seconds_taken));
  if (gate.heap_interval == 0) return text;
  return text + fmt::format(", with --heap-interval {}", gate.heap_interval);
}

}  // namespace

ReportSection verdict_section(const ComparisonResult& result) {
  const Comparison& comparison = result.whole;
  const Gate& gate = result.gate.value();
  const Evidence& evidence = comparison.evidence;
  ReportSection section{.headline = headline_of(result, gate), .notes = notes_on(result, gate)};
  if (!gate.is_of_files()) section.lines.push_back(runs_text(comparison, gate));
  if (gate.decision.verdict == Verdict::regression) {
    if (gate.decision.basis == Basis::relative) {
      section.lines.push_back("measured against the unchanged code; the totals alone give " +
                              estimate_text(evidence.total, comparison.design));
    }
    add_causes(comparison, gate, evidence.culprits, "blame: ", section.lines);
  } else if (gate.decision.verdict == Verdict::inconclusive) {
    for (const Culprit& culprit : evidence.culprits)
      add_culprit_lines(culprit, comparison.design.unit, "suspect: ", section.lines);
  } else if (gate.decision.improved()) {
    add_causes(comparison, gate, evidence.gains, "gain: ", section.lines);
  }
  if (gate.decision.verdict != Verdict::pass || elapsed_time_grew(gate))
    section.severity = gate.fails() ? Severity::failure : Severity::warning;
  return section;
}

}  // namespace prof::gate
