#include "collector/base/units.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "collector/base/error.h"

namespace prof::inline base {

std::chrono::nanoseconds parse_duration(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 8> kUnits = {{{"", 1e9},
                                                                          {"ns", 1},
                                                                          {"us", 1e3},
                                                                          {"ms", 1e6},
                                                                          {"s", 1e9},
                                                                          {"m", 60e9},
                                                                          {"min", 60e9},
                                                                          {"h", 3600e9}}};
  constexpr double kLongestNs = 1e18;  // 31 years: a clock's reading can be added without overflow

  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  for (const auto& [suffix, unit_ns] : kUnits) {
    const double ns = number * unit_ns;
    if (error == std::errc() && suffix == std::string_view(end, text.end()) && ns >= 0 && ns <= kLongestNs) {
      return std::chrono::nanoseconds(std::llround(ns));
    }
  }
  throw Error(fmt::format("'{}' is not a duration such as 10, 1.5s, 200ms or 2m", text));
}

std::string format_duration(int64_t ns) {
  const double ms = to_milliseconds(ns);
  const double size = std::abs(ms);
  if (size >= 99'995) return fmt::format("{:.1f} s", to_seconds(ns));
  if (size >= 999.5) return fmt::format("{:.2f} s", to_seconds(ns));
  if (size >= 99.95 || ns == 0) return fmt::format("{:.0f} ms", ms);
  if (size >= 0.9995) return fmt::format("{:.1f} ms", ms);
  return fmt::format("{:.0f} us", ms * 1000);
}

std::string format_percent(double fraction) {
  const bool nearly_all = fraction > 0.999 && fraction < 1;
  return fmt::format("{:.1f}%", nearly_all ? 99.9 : fraction * 100);
}

std::string format_count(uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string format_count(uint64_t count, std::string_view singular, std::string_view plural) {
  return fmt::format("{} {}", format_count(count), count == 1 ? singular : plural);
}

}  // namespace prof::inline base
