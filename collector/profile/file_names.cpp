#include "collector/profile/file_names.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <ctime>
#include <filesystem>

#include "collector/base/clock.h"
#include "collector/base/text.h"
#include "collector/base/units.h"

namespace prof::inline profile {

std::string_view program_in_name(std::string_view path) {
  // Leaves room for the rest within the 255 bytes of a file name.
  constexpr size_t kMostBytes = 200;
  const std::string_view name = base_name(path).substr(0, kMostBytes);
  return name.empty() ? "program" : name;
}

std::string profile_name(std::string_view program, pid_t pid, std::optional<int64_t> unix_ns) {
  if (!unix_ns) return fmt::format("{}.{}.prof", program_in_name(program), pid);
  return fmt::format("{}.{}.{:%Y%m%dT%H%M%S}.{:03}Z.prof", program_in_name(program), pid,
                     fmt::gmtime(static_cast<time_t>(*unix_ns / kSecondNs)),
                     *unix_ns / kMillisecondNs % 1000);
}

std::optional<DatedName> parse_dated_name(std::string_view name) {
  constexpr size_t kEndingBytes = std::string_view(".YYYYMMDDTHHMMSS.mmmZ.prof").size();
  constexpr int64_t kLatestSeconds = INT64_MAX / kSecondNs / 2;
  if (name.size() <= kEndingBytes) return std::nullopt;
  const std::string_view stem = name.substr(0, name.size() - kEndingBytes);
  const std::string ending(name.substr(stem.size()));
  const size_t dot = stem.rfind('.');
  DatedName parts{std::string(stem.substr(0, dot))};
  std::tm utc{};
  uint32_t ms = 0;
  const char* rest = strptime(ending.c_str(), ".%Y%m%dT%H%M%S.", &utc);
  if (rest == nullptr || !parse_number(std::string_view(rest).substr(0, 3), ms) ||
      !parse_number(stem.substr(dot + 1), parts.pid))
    return std::nullopt;
  const int64_t seconds = timegm(&utc);
  if (seconds < 0 || seconds > kLatestSeconds) return std::nullopt;
  parts.unix_ns = seconds * kSecondNs + ms * kMillisecondNs;
  return profile_name(parts.program, parts.pid, parts.unix_ns) == name ? std::optional(parts) : std::nullopt;
}

bool names_folder(const std::string& path) {
  std::error_code missing;
  return path.ends_with('/') || std::filesystem::is_directory(path, missing);
}

}  // namespace prof::inline profile
