#include "collector/views/report/source_file.h"

#include <sys/stat.h>

#include <climits>
#include <fstream>

namespace prof {
namespace {

constexpr off_t kLargestSourceBytes = off_t{64} << 20;  // seven times SQLite's single file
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
  struct stat status {};
  // Files under /proc are regular, and some never end, but their size is 0.
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
      status.st_size > kLargestSourceBytes) {
    return std::nullopt;
  }
  std::ifstream file(path);
  if (!file) return std::nullopt;
  SourceText text{.path = path,
                  .modified_unix_ns = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
  for (std::string line; std::getline(file, line);) text.lines.push_back(without_tabs(line));
  return text;
}

}  // namespace

std::optional<SourceText> find_source_text(const std::string& path, const std::vector<std::string>& folders) {
  if (path.size() >= PATH_MAX) return std::nullopt;
  const std::string rooted = "/" + path;
  for (const std::string& folder : folders) {
    for (size_t slash = 0; slash != std::string::npos; slash = rooted.find('/', slash + 1)) {
      if (auto text = read_source_text(folder + rooted.substr(slash))) return text;
    }
  }
  return read_source_text(path);
}

}  // namespace prof
