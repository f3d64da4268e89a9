#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collector/gate/experiment.h"
#include "collector/gate/reports/ci_report.h"
#include "collector/gate/run_endings.h"
#include "collector/views/page/page.h"

namespace prof::gate {

inline constexpr BySide<const char*> kSideNames = {"base", "new"};

// What `prof compare` adds to a comparison.
struct Gate : Outcome {
  ExperimentPlan plan;
  bool strict = false;
  bool asked_for_together = false;
  std::optional<HarnessRun> harness;  // that fills a fixed time
  double seconds_taken = 0;
  uint32_t heap_interval = 0;  // of the measured runs, if it made them with --heap

  bool is_of_files() const { return elapsed_seconds[kBase].empty(); }
  bool lacks_iteration_times() const { return harness && benchmarks.empty(); }
  bool fails() const {
    return decision.verdict == Verdict::regression || (strict && decision.verdict == Verdict::inconclusive);
  }
};

struct LabelledComparison {
  std::string label;  // "key=value"
  Comparison comparison;
};

struct ComparisonResult {
  BySide<std::string> titles;  // files or commands
  std::string metric = "cpu";
  Comparison whole;
  std::vector<LabelledComparison> labels;
  std::optional<Gate> gate;
  std::vector<std::string> warnings;  // about the recordings
  std::string banner;                 // why the figures cannot be taken as they are, if so
  bool heap_is_unseen = false;        // in some program, under a metric of the heap
  Mishaps mishaps;

  // All that must be read before the figures.
  std::string caution() const {
    return mishaps.text() + (mishaps.text().empty() || banner.empty() ? "" : " ") + banner;
  }
};

// The top of the report. Its lines do not name the sides.
ReportSection verdict_section(const ComparisonResult& result);  // of compare
ReportSection summary_section(const ComparisonResult& result);  // of either, with the notes on the recordings

// Tables have at most `rows` rows.
CiReport comparison_report(const ComparisonResult& result, size_t rows);
views::DiffPage comparison_page(const ComparisonResult& result);
void write_comparison_json(const ComparisonResult& result, Output& out);

// An amount as a fraction of all that was sampled on its side.
double sampled_share(const Comparison& comparison, const AmountChange& time, size_t side);

Trend trend_of(const Interval& change);
const char* name_of(Trend trend, Unit unit);

// The indexes of the paths that are marked is_source, largest change first.
std::vector<uint32_t> source_paths(const Comparison& comparison);

}  // namespace prof::gate
