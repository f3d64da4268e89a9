#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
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

// Single lines to quote. It reads each file once, and refers to the folders and to the paths asked for.
class SourceLines {
 public:
  SourceLines(const std::vector<std::string>& folders, int64_t recorded_unix_ns)
      : folders_(folders), recorded_unix_ns_(recorded_unix_ns) {}

  // Without its indentation. None if the file is missing, or has changed since the recording.
  std::optional<std::string> text(std::string_view file, uint32_t line);

 private:
  const std::vector<std::string>& folders_;
  int64_t recorded_unix_ns_;
  std::map<std::string_view, std::optional<SourceText>> files_;
};

}  // namespace prof::views
