// A metric's values, by its unit.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "collector/profile/profile.h"

namespace prof::views {

struct UnitStyle {
  const char* name;     // in pprof and the page
  const char* heading;  // of a column
  int64_t per_weight;   // folded stacks, speedscope and SVG weigh time in microseconds
  const char* weight_symbol;
  const char* speedscope_unit;
  const char* firefox_weight_type;
};

constexpr UnitStyle style_of(Unit unit) {
  constexpr std::array<UnitStyle, 3> kStyles = {
      {{"count", "Count", 1, "", "none", "samples"},
       {"nanoseconds", "Time", 1000, " us", "microseconds", "tracing-ms"},
       {"bytes", "Size", 1, " B", "bytes", "bytes"}}};
  return kStyles.at(static_cast<size_t>(unit));
}

std::string format_value(Unit unit, int64_t value);

// A column of standard errors. An exact value has an empty cell.
inline constexpr const char* kErrorHeading = "±";
std::string error_cell(Unit unit, double variance);

// Its title, and for intervals, which overlap between threads, that they are summed.
std::string explained_title(const Metric& metric);
std::string capitalized(std::string title);

}  // namespace prof::views
