#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collector/analysis/selection.h"
#include "collector/gate/reports/ci_report.h"
#include "collector/gate/verdict.h"
#include "collector/views/page/page.h"

namespace prof::gate {

inline constexpr BySide<const char*> kSideNames = {"base", "new"};

// What `prof compare` adds to a comparison.
struct Gate {
  Decision decision;
  double threshold = 0;
  bool strict = false;
  uint64_t seed = 0;
  double elapsed_seconds = 0;
  Series wall_seconds;  // of each measured run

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
};

// Tables have at most `rows` rows.
CiReport comparison_report(const ComparisonResult& result, size_t rows);
views::DiffPage comparison_page(const ComparisonResult& result);
void write_comparison_json(const ComparisonResult& result, Output& out);

// A time as a fraction of all that was sampled on its side.
double sampled_share(const Comparison& comparison, const TimeChange& time, size_t side);

Trend trend_of(const Interval& change);
const char* name_of(Trend trend);

// The indexes of the paths that are marked is_source, largest change first.
std::vector<uint32_t> source_paths(const Comparison& comparison);

}  // namespace prof::gate
