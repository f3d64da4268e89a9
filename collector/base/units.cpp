#include "collector/base/units.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <optional>
#include <utility>

#include "collector/base/error.h"

namespace prof::inline base {

namespace {

using Suffix = std::pair<std::string_view, double>;

std::optional<int64_t> parse_amount(std::string_view text, std::initializer_list<Suffix> suffixes) {
  constexpr double kLargest = 1e18;  // 31 years: a clock's reading can be added without overflow

  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  for (const auto& [suffix, unit] : suffixes) {
    const double amount = number * unit;
    if (error == std::errc() && suffix == std::string_view(end, text.end()) && amount >= 0 &&
        amount <= kLargest)
      return std::llround(amount);
  }
  return std::nullopt;
}

}  // namespace

std::chrono::nanoseconds parse_duration(std::string_view text) {
  const std::optional<int64_t> ns = parse_amount(text, {{"", 1e9},
                                                        {"ns", 1},
                                                        {"us", 1e3},
                                                        {"ms", 1e6},
                                                        {"s", 1e9},
                                                        {"m", 60e9},
                                                        {"min", 60e9},
                                                        {"h", 3600e9}});
  if (!ns) throw Error(fmt::format("'{}' is not a duration such as 10, 1.5s, 200ms or 2m", text));
  return std::chrono::nanoseconds(*ns);
}

int64_t parse_size(std::string_view text) {
  // clang-format off
  const std::optional<int64_t> bytes = parse_amount(text, {
      {"", 1}, {"B", 1},
      {"kB", 1e3}, {"KB", 1e3}, {"MB", 1e6}, {"GB", 1e9}, {"TB", 1e12},
      {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40},
      {"k", 0x1p10}, {"K", 0x1p10}, {"M", 0x1p20}, {"G", 0x1p30}, {"T", 0x1p40}});
  // clang-format on
  if (!bytes) throw Error(fmt::format("'{}' is not a size such as 4096, 64KiB or 1.5MB", text));
  return *bytes;
}

std::string format_size(int64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  auto size = static_cast<double>(bytes) / 1000;
  const char* prefix = "kMGTPE";
  for (; size >= 999.95; size /= 1000) ++prefix;
  return fmt::format("{:.1f} {}B", size, *prefix);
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
