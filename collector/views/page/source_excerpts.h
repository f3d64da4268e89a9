#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "collector/views/page/page_tree.h"

namespace prof::views {

struct SourceExcerpt {
  std::map<size_t, std::string> lines;  // by number, fit to show
  int64_t modified_unix_ns = 0;
};

// For each of the tree's files, the lines that were sampled and a few around them; none if it cannot be
// read. The folders are searched first.
std::vector<SourceExcerpt> source_excerpts(const PageTree& tree, const std::vector<std::string>& folders);

}  // namespace prof::views
