#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace prof {

enum class Style : uint8_t { bold, dim, red, yellow, green, cyan };

// What a stream can show. The default suits a file or a pipe: no colour, and nothing cut.
struct Terminal {
  size_t columns = 0;  // 0 for no limit
  bool colour = false;

  // Respects NO_COLOR and TERM=dumb.
  static Terminal of(int fd);

  std::string paint(Style style, std::string_view safe_text) const;
};

// Writes "prof: MESSAGE" as one safe line on stderr.
void print_notice(std::string_view message);

bool under_github_actions();

}  // namespace prof
