#include <fmt/format.h>

#include <cmath>

#include "collector/base/error.h"
#include "collector/base/units.h"
#include "collector/gate/budgets.h"

namespace prof::gate {
namespace {

double parse_limit(LimitUnit unit, const std::string& text) {
  if (unit == LimitUnit::seconds) return to_seconds(parse_duration(text).count());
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
  static const std::vector<MeasureInfo> measures = {
      {Measure::cpu, "max-cpu", "TIME", LimitUnit::seconds, false, "CPU time", "Limit total CPU time"},
      {Measure::wall, "max-wall", "TIME", LimitUnit::seconds, false, "wall time",
       "Limit the threads' total time, waiting included (needs record --wall)"},
      {Measure::function_time, "max-time", "FUNCTION=TIME", LimitUnit::seconds, true, "time in",
       "Limit a function's time, callees included"},
      {Measure::function_share, "max-share", "FUNCTION=PERCENT", LimitUnit::fraction, true, "share of",
       "Limit a function's share, callees included"},
      {Measure::self_time, "max-self-time", "FUNCTION=TIME", LimitUnit::seconds, true, "own time in",
       "Limit a function's own time"},
      {Measure::self_share, "max-self-share", "FUNCTION=PERCENT", LimitUnit::fraction, true, "own share of",
       "Limit a function's own share"},
      {Measure::label_time, "max-label-time", "KEY=VALUE=TIME", LimitUnit::seconds, true, "time under label",
       "Limit the time under one label"},
      {Measure::complete_stacks, "min-complete-stacks", "PERCENT", LimitUnit::fraction, false,
       "complete stacks", "Require stacks that reach their root"},
      {Measure::named_frames, "min-named-frames", "PERCENT", LimitUnit::fraction, false, "named frames",
       "Require frames that have a name"},
      {Measure::lost_samples, "max-lost-samples", "PERCENT", LimitUnit::fraction, false, "lost samples",
       "Limit the share of samples that were lost"},
      {Measure::unprofiled, "max-unprofiled", "N", LimitUnit::count, false, "unprofiled processes",
       "Limit the processes that ran unprofiled"},
      {Measure::samples, "min-samples", "N", LimitUnit::count, false, "samples", "Require this many samples"},
      {Measure::finished, "min-finished", "", LimitUnit::count, false, "recordings that reach their end",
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
  if (!info.has_subject) return {measure, "", parse_limit(info.unit, text)};
  // The last sign, since `operator==` has its own.
  const size_t sign = text.rfind('=');
  const bool lacks_value = measure == Measure::label_time && text.find('=') == sign;
  if (sign == std::string::npos || sign == 0 || lacks_value) {
    throw Error(fmt::format("'{}' is not of the form {}", text, info.value_name));
  }
  return {measure, text.substr(0, sign), parse_limit(info.unit, text.substr(sign + 1))};
}

}  // namespace prof::gate
