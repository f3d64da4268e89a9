#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "collector/page/frame_tree.h"

namespace prof {

// Lines of one file by number, fit to show.
using SourceExcerpt = std::map<uint32_t, std::string>;

// For each of the tree's files, the lines that were sampled and a few around them. None if it cannot be read.
std::vector<SourceExcerpt> source_excerpts(const FrameTree& tree);

}  // namespace prof
