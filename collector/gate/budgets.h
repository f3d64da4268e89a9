// Limits that one profile must keep. Amounts are per run.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "collector/analysis/selection.h"
#include "collector/gate/statistics.h"

namespace prof::gate {

enum class Measure : uint8_t {
  // Of the selection, or of each label value.
  cpu,
  wall,
  function_time,
  function_share,
  self_time,
  self_share,
  // The same, or of a function there.
  allocated,
  allocations,
  peak,
  leaked,
  live,
  // Of the selection.
  label_time,
  resident,
  // Of the whole recording.
  complete_stacks,
  named_frames,
  lost_samples,
  unprofiled,
  samples,
  finished,
  unseen_heap,
  crashes,
};

enum class LimitUnit : uint8_t { seconds, fraction, count, bytes };
enum class BudgetSubject : uint8_t { none, required, optional };

struct MeasureInfo {
  Measure measure;
  const char* option;  // without dashes; one that starts with "min" is a floor
  const char* value_name;
  LimitUnit unit;
  BudgetSubject subject;
  const char* description;
  const char* help;              // null for a measure that is always checked
  const char* metric = nullptr;  // if it has its own, and not that of --metric

  bool is_floor() const { return std::string_view(option).starts_with("min"); }
};

const std::vector<MeasureInfo>& all_measures();
const MeasureInfo& info_on(Measure measure);

struct Budget {
  Measure measure = Measure::cpu;
  std::string subject;  // a function's pattern, or "key=value"
  double limit = 0;
  LimitUnit unit = LimitUnit::count;
};

// Reads "2s", "parse=25%", "parse=10MB" and the like. Throws Error.
Budget parse_budget(Measure measure, const std::string& text);

// Reads "2.5%" or "2.5" as 0.025. Throws Error.
double parse_percent(const std::string& text);

struct BudgetResult {
  Budget budget;
  std::string label;  // "key=value" when checked per label
  double value = 0;
  std::string file;  // of the heaviest function that matched
  uint32_t line = 0;
  std::optional<Interval> sampled;  // where the error of sampling is known: the value's 95% interval

  // Neither holds for a budget that is kept.
  bool broken() const;
  bool unsure() const;  // the limit is within the error of sampling
};

// `per_label` is a key or empty. Throws Error for a budget whose subject is not in the profile. Adds a
// broken result for a recording that was cut short, or whose heap was out of sight, since its figures prove
// nothing.
std::vector<BudgetResult> check_budgets(const Profile& profile, const analysis::Selection& selection,
                                        const std::string& per_label, const std::vector<Budget>& budgets);

}  // namespace prof::gate
