// Self-contained HTML pages: they hold their script, style and data, and make no request.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "collector/views/export.h"

namespace prof::views {

// Takes the whole recording, whose quality the page states.
std::string profile_page(Profile profile, const ExportOptions& options);

// One call path of a comparison. Times are per run and include the callees'.
struct DiffPageNode {
  uint32_t parent = kNone;  // an index lower than this node's own, or kNone for an outermost function
  std::string name;
  double base_seconds = 0;
  double new_seconds = 0;
  bool within_noise = true;
};

struct DiffPage {
  std::string base_title;  // a file name or a command
  std::string new_title;   // likewise
  std::string metric = "CPU time";
  std::string verdict;             // one line, shown first; may be empty
  std::vector<std::string> notes;  // shown below the verdict
  std::vector<DiffPageNode> nodes;
};

// A differential flame graph.
std::string diff_page(const DiffPage& diff);

}  // namespace prof::views
