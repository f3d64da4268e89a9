#include "collector/gate/reports/figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "collector/base/units.h"
#include "collector/views/values.h"

namespace prof::gate {

std::string seconds_text(double seconds) {
  constexpr double kMostNanoseconds = 9e18;
  // One iteration of a benchmark may take less than a nanosecond.
  if (seconds > 0 && seconds < 999e-9) return fmt::format("{:.3g} ns", seconds * 1e9);
  if (seconds > 0 && seconds < 100e-6) return fmt::format("{:.3g} us", seconds * 1e6);
  return format_duration(std::llround(std::clamp(seconds * 1e9, 0.0, kMostNanoseconds)));
}

std::string amount_text(Unit unit, double amount) {
  constexpr double kLargest = 9e18;
  if (unit == Unit::nanoseconds) return seconds_text(amount);
  return views::format_value(unit, std::llround(std::clamp(amount, 0.0, kLargest)));
}

std::string change_text(double fraction) { return fmt::format("{:+.1f}%", fraction * 100); }

std::string range_text(const Interval& change) {
  // An interval wider than a millionfold change is treated as unbounded.
  constexpr double kWidestUseful = 1e6;
  if (!(change.high - change.low < kWidestUseful)) return "unknown";
  return change_text(change.low) + " to " + change_text(change.high);
}

std::string limit_text(double fraction) { return fmt::format("{:.6g}%", fraction * 100); }

const char* json_name(Unit unit) {
  return unit == Unit::nanoseconds ? "seconds" : views::style_of(unit).name;
}

}  // namespace prof::gate
