// The names that profiles get when the user gives none, or only a folder.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace prof::inline profile {

// What stands for the program in a name.
std::string_view program_in_name(std::string_view path);

// "app.1234.prof", and with a time "app.1234.20240131T235959.123Z.prof".
std::string profile_name(std::string_view program, pid_t pid, std::optional<int64_t> unix_ns = {});

struct DatedName {
  std::string program;
  pid_t pid = 0;
  int64_t unix_ns = 0;
};

// Nothing unless profile_name() could have given it, with a time.
std::optional<DatedName> parse_dated_name(std::string_view name);

// Whether the path is a folder, or ends in a slash.
bool names_folder(const std::string& path);

}  // namespace prof::inline profile
