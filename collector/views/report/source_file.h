#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace prof::views {

struct SourceText {
  std::string path;
  std::vector<std::string> lines;  // with tabs expanded
  int64_t modified_unix_ns = 0;
};

// Looks below each folder for ever shorter endings of `path`, and then at `path` itself. Reads only
// regular files of a sensible size, since the path comes from a profile.
std::optional<SourceText> find_source_text(const std::string& path, const std::vector<std::string>& folders);

}  // namespace prof::views
