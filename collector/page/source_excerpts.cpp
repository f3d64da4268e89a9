#include "collector/page/source_excerpts.h"

#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <string_view>

#include "collector/base/text.h"

namespace prof {
namespace {

// Enough to follow a statement, without giving away the file to whoever receives the page.
constexpr uint32_t kContextLines = 4;
// Several times the largest amalgamated sources, such as sqlite3.c.
constexpr off_t kLargestPageSourceBytes = 64 << 20;
// Generated code can have lines of megabytes.
constexpr size_t kLongestPageSourceLine = 400;

// Tabs are kept, for the indentation.
std::string shown_source_line(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  const bool is_cut = line.size() > kLongestPageSourceLine;
  line = line.substr(0, kLongestPageSourceLine);
  std::string shown;
  for (size_t tab = line.find('\t'); tab != std::string_view::npos; tab = line.find('\t')) {
    shown += terminal_text(line.substr(0, tab)) + '\t';
    line.remove_prefix(tab + 1);
  }
  return shown + terminal_text(line) + (is_cut ? "…" : "");
}

SourceExcerpt read_excerpt(const std::string& path, const std::set<uint32_t>& sampled) {
  // The path comes from the profile, and could name a pipe or a device.
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  if (status.st_size == 0 || status.st_size > kLargestPageSourceBytes) return {};
  SourceExcerpt excerpt;
  std::ifstream file(path);
  std::string text;
  for (uint32_t line = 1; std::getline(file, text); ++line) {
    const auto nearest = sampled.lower_bound(line - std::min(line, kContextLines));
    if (nearest == sampled.end()) break;
    if (*nearest <= line + kContextLines) excerpt.emplace(line, shown_source_line(text));
  }
  return excerpt;
}

}  // namespace

std::vector<SourceExcerpt> source_excerpts(const FrameTree& tree) {
  std::vector<std::set<uint32_t>> sampled(tree.files.size());
  for (const FrameTree::Frame& frame : tree.frames) {
    if (frame.file != kNone) sampled[frame.file].insert(frame.line);
  }
  std::vector<SourceExcerpt> excerpts;
  excerpts.reserve(tree.files.size());
  for (size_t file = 0; file < tree.files.size(); ++file) {
    excerpts.push_back(read_excerpt(tree.files[file], sampled[file]));
  }
  return excerpts;
}

}  // namespace prof
