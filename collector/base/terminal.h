#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace prof::inline base {

enum class Style : uint8_t { bold, dim, red, yellow, cyan };

// What a stream can show. The default suits a file or a pipe: no colour, and nothing cut.
struct Terminal {
  size_t columns = 0;  // 0 for no limit
  bool colour = false;

  // Respects NO_COLOR and TERM=dumb.
  static Terminal of(int fd);

  std::string paint(Style style, std::string_view safe_text) const;
};

// "prof: MESSAGE" as one safe line.
std::string notice_line(std::string_view message);
// Writes notice_line() to stderr, ignoring a failure.
void print_notice(std::string_view message);

// Empty if the variable is not set.
std::string environment_value(const char* name);

bool under_github_actions();

}  // namespace prof::inline base
