#include <fmt/format.h>

#include <cmath>

#include "collector/base/error.h"
#include "collector/base/units.h"
#include "collector/gate/budgets.h"

namespace prof::gate {
namespace {

double parse_limit(LimitUnit unit, const std::string& text) {
  if (unit == LimitUnit::seconds) return to_seconds(parse_duration(text).count());
  if (unit == LimitUnit::bytes) return static_cast<double>(parse_size(text));
  if (unit == LimitUnit::count) {
    uint64_t count = 0;
    if (!parse_number(text, count)) throw Error(fmt::format("'{}' is not a count", text));
    return static_cast<double>(count);
  }
  const double fraction = parse_percent(text);
  // A floor of "0.99", taken as a percentage, would let everything pass.
  if (!text.ends_with('%') && fraction != 0) throw Error(fmt::format("'{}' needs a percent sign", text));
  if (fraction > 1) throw Error(fmt::format("'{}' is more than 100%", text));
  return fraction;
}

}  // namespace

const std::vector<MeasureInfo>& all_measures() {
  constexpr BudgetSubject kWhole = BudgetSubject::none;
  constexpr BudgetSubject kNamed = BudgetSubject::required;
  constexpr BudgetSubject kEither = BudgetSubject::optional;
  static const std::vector<MeasureInfo> measures = {
      {Measure::cpu, "max-cpu", "TIME", LimitUnit::seconds, kWhole, "CPU time", "Limit total CPU time",
       "cpu"},
      {Measure::wall, "max-wall", "TIME", LimitUnit::seconds, kWhole, "wall time",
       "Limit the threads' total time, waiting included (needs record --wall)", "wall"},
      {Measure::function_time, "max-time", "FUNCTION=TIME", LimitUnit::seconds, kNamed, "time in",
       "Limit a function's time, callees included"},
      {Measure::function_share, "max-share", "FUNCTION=PERCENT", LimitUnit::fraction, kNamed, "share of",
       "Limit a function's share, callees included"},
      {Measure::self_time, "max-self-time", "FUNCTION=TIME", LimitUnit::seconds, kNamed, "own time in",
       "Limit a function's own time"},
      {Measure::self_share, "max-self-share", "FUNCTION=PERCENT", LimitUnit::fraction, kNamed, "own share of",
       "Limit a function's own share"},
      {Measure::allocated, "max-allocated", "[FUNCTION=]SIZE", LimitUnit::bytes, kEither, "allocated memory",
       "Limit the bytes allocated (this and the next four need record --heap)", "allocated"},
      {Measure::allocations, "max-allocations", "[FUNCTION=]N", LimitUnit::count, kEither, "allocations",
       "Limit the number of allocations", "allocations"},
      {Measure::peak, "max-peak", "[FUNCTION=]SIZE", LimitUnit::bytes, kEither, "peak heap",
       "Limit the bytes that were live at the heap's peak", "peak"},
      {Measure::leaked, "max-leaked", "[FUNCTION=]SIZE", LimitUnit::bytes, kEither, "leaked memory",
       "Limit the bytes that were never freed", "leaked"},
      {Measure::live, "max-live", "[FUNCTION=]SIZE", LimitUnit::bytes, kEither, "live heap",
       "Limit the bytes that were live at the end, or at --to", "live"},
      {Measure::label_time, "max-label-time", "KEY=VALUE=TIME", LimitUnit::seconds, kNamed,
       "time under label", "Limit the time under one label"},
      {Measure::resident, "max-resident", "SIZE", LimitUnit::bytes, kWhole, "peak resident memory",
       "Limit the peak resident memory of any one process"},
      {Measure::complete_stacks, "min-complete-stacks", "PERCENT", LimitUnit::fraction, kWhole,
       "complete stacks", "Require stacks that reach their root"},
      {Measure::named_frames, "min-named-frames", "PERCENT", LimitUnit::fraction, kWhole, "named frames",
       "Require frames that have a name"},
      {Measure::lost_samples, "max-lost-samples", "PERCENT", LimitUnit::fraction, kWhole, "lost samples",
       "Limit the share of samples that were lost"},
      {Measure::unprofiled, "max-unprofiled", "N", LimitUnit::count, kWhole, "unprofiled processes",
       "Limit the processes that ran unprofiled"},
      {Measure::samples, "min-samples", "N", LimitUnit::count, kWhole, "samples",
       "Require this many samples"},
      {Measure::finished, "min-finished", "", LimitUnit::count, kWhole, "recordings that reach their end",
       nullptr},
      {Measure::unseen_heap, "max-unseen-heaps", "", LimitUnit::count, kWhole,
       "programs whose allocations could not be seen", nullptr},
      {Measure::crashes, "max-crashes", "", LimitUnit::count, kWhole, "processes that crashed or were killed",
       nullptr},
  };
  return measures;
}

const MeasureInfo& info_on(Measure measure) { return all_measures().at(static_cast<size_t>(measure)); }

double parse_percent(const std::string& text) {
  std::string_view digits = text;
  if (digits.ends_with('%')) digits.remove_suffix(1);
  double percent = 0;
  if (!parse_number(digits, percent) || !std::isfinite(percent) || percent < 0) {
    throw Error(fmt::format("'{}' is not a percentage, such as 2.5%", text));
  }
  return percent / 100;
}

Budget parse_budget(Measure measure, const std::string& text) {
  const MeasureInfo& info = info_on(measure);
  // The last sign, since `operator==` has its own.
  const size_t sign = text.rfind('=');
  const bool is_optional = info.subject == BudgetSubject::optional;
  if (info.subject == BudgetSubject::none || (is_optional && sign == std::string::npos))
    return {measure, "", parse_limit(info.unit, text), info.unit};
  const bool lacks_value = measure == Measure::label_time && text.find('=') == sign;
  if (sign == std::string::npos || sign == 0 || lacks_value) {
    throw Error(fmt::format("'{}' is not of the form {}", text, info.value_name));
  }
  const LimitUnit unit = is_optional && text.ends_with('%') ? LimitUnit::fraction : info.unit;
  return {measure, text.substr(0, sign), parse_limit(unit, text.substr(sign + 1)), unit};
}

}  // namespace prof::gate
