#pragma once

#include <charconv>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace prof::inline base {

// False unless all of the text is a number that fits. An integer may have a base.
bool parse_number(std::string_view text, auto& number, auto... base) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  return error == std::errc() && end == text.end();
}

// Reads "10" (seconds), "1.5s", "200ms", "50us", "2m" or "1h". Throws Error for anything else.
std::chrono::nanoseconds parse_duration(std::string_view text);

// Reads "4096", "64KiB", "1.5MB" or "2G". kB, MB and GB count in thousands, and KiB and a letter alone in
// 1,024s. Throws Error for anything else.
int64_t parse_size(std::string_view text);

std::string format_size(int64_t bytes);       // "512 B", "1.5 MB", in thousands
std::string format_duration(int64_t ns);      // "1.52 s", "12.3 ms"
std::string format_percent(double fraction);  // "12.3%"; "100.0%" only for the whole
std::string format_count(uint64_t count);     // "12,345"
std::string format_count(uint64_t count, std::string_view singular, std::string_view plural);  // "1 thread"

constexpr double to_seconds(int64_t ns) { return static_cast<double>(ns) / 1e9; }
constexpr double to_milliseconds(int64_t ns) { return static_cast<double>(ns) / 1e6; }

// part / whole, or 0 unless the whole is positive.
constexpr double share(int64_t part, int64_t whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

}  // namespace prof::inline base
