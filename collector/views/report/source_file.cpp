#include "collector/views/report/source_file.h"

#include <climits>
#include <sstream>

#include "collector/analysis/scripts.h"
#include "collector/base/regular_file.h"

namespace prof::views {
namespace {

constexpr size_t kLargestSourceBytes = size_t{64} << 20;  // seven times SQLite's single file
constexpr size_t kTabColumns = 4;

std::string without_tabs(const std::string& line) {
  std::string result;
  for (const char c : line) {
    if (c == '\t') {
      result.append(kTabColumns - result.size() % kTabColumns, ' ');
    } else if (c != '\r') {
      result += c;
    }
  }
  return result;
}

std::optional<SourceText> read_source_text(const std::string& path) {
  const Descriptor file = open_regular_file(path);
  const FileStamp stamp = stamp_of(file);
  if (stamp.size == 0 || stamp.size > kLargestSourceBytes) return std::nullopt;
  SourceText text{.path = path, .modified_unix_ns = stamp.modified_unix_ns};
  std::istringstream lines(read_file_range(file, 0, stamp.size));
  for (std::string line; std::getline(lines, line);) text.lines.push_back(without_tabs(line));
  return text;
}

}  // namespace

std::optional<SourceText> find_source_text(const std::string& path, const std::vector<std::string>& folders) {
  if (path.size() >= PATH_MAX || !analysis::is_file_name(path)) return std::nullopt;
  const std::string rooted = "/" + path;
  for (const std::string& folder : folders) {
    for (size_t slash = 0; slash != std::string::npos; slash = rooted.find('/', slash + 1)) {
      if (auto text = read_source_text(folder + rooted.substr(slash))) return text;
    }
  }
  return read_source_text(path);
}

std::optional<std::string> SourceLines::text(std::string_view file, uint32_t line) {
  if (line == 0) return std::nullopt;
  const auto [found, is_new] = files_.try_emplace(file);
  std::optional<SourceText>& source = found->second;
  if (is_new) source = find_source_text(std::string(file), folders_);
  if (!source || source->modified_unix_ns > recorded_unix_ns_ || line > source->lines.size())
    return std::nullopt;
  const std::string& whole = source->lines[line - 1];
  return whole.substr(std::min(whole.find_first_not_of(' '), whole.size()));
}

}  // namespace prof::views
