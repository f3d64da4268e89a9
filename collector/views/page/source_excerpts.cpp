#include "collector/views/page/source_excerpts.h"

#include <algorithm>
#include <set>

#include "collector/base/text.h"
#include "collector/views/report/source_file.h"

namespace prof::views {
namespace {

// Enough to follow a statement, without giving away the file to whoever receives the page.
constexpr size_t kContextLines = 4;
// Generated code can have lines of megabytes.
constexpr size_t kLongestExcerptLine = 400;

std::map<size_t, std::string> lines_around(const std::set<size_t>& sampled,
                                           const std::vector<std::string>& lines) {
  std::map<size_t, std::string> kept;
  for (const size_t centre : sampled) {
    const size_t last = std::min(centre + kContextLines, lines.size());
    for (size_t line = centre - std::min(centre - 1, kContextLines); line <= last; ++line) {
      const std::string& text = lines[line - 1];
      const bool is_cut = text.size() > kLongestExcerptLine;
      kept[line] = terminal_text(text.substr(0, kLongestExcerptLine)) + (is_cut ? "…" : "");
    }
  }
  return kept;
}

}  // namespace

std::vector<SourceExcerpt> source_excerpts(const PageTree& tree, const std::vector<std::string>& folders) {
  std::vector<std::set<size_t>> sampled(tree.files.size());
  for (const PageTree::Place& place : tree.places.values()) {
    if (place.file != kNone) sampled[place.file].insert(place.line);
  }
  std::vector<SourceExcerpt> excerpts(tree.files.size());
  for (size_t file = 0; file < tree.files.size(); ++file) {
    if (const auto source = find_source_text(std::string(tree.files[file]), folders)) {
      excerpts[file] = {lines_around(sampled[file], source->lines), source->modified_unix_ns};
    }
  }
  return excerpts;
}

}  // namespace prof::views
