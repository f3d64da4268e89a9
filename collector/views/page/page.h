// Self-contained HTML pages: they hold their script, style and data, and make no request.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "collector/views/export.h"

namespace prof::views {

// Takes the whole recording, whose quality the page states.
std::string profile_page(Profile profile, const ExportOptions& options);

// One call path of a comparison. Amounts are seconds, bytes or counts per run, and include the callees'.
struct DiffPageNode {
  uint32_t parent = kNone;  // an index lower than this node's own, or kNone for an outermost function
  std::string name;
  double base_amount = 0;
  double new_amount = 0;
  bool within_noise = true;
  uint32_t change = kNone;  // the one of the page's changes that arises here
};

// One finding: a function, with all the paths in which it changed.
struct DiffPageChange {
  std::string name;
  double base_amount = 0;
  double new_amount = 0;
  double share = 0;  // what it adds to the base's total
  bool proven = false;
};

struct DiffPage {
  std::string base_title;  // a file name or a command
  std::string new_title;   // likewise
  std::string metric = "CPU time";
  Unit unit = Unit::nanoseconds;
  std::string verdict;                  // one line, shown first; may be empty
  std::vector<std::string> notes;       // shown below the verdict
  std::string banner;                   // a warning that the figures mislead; may be empty
  bool comparable = true;               // or else no change is shown
  std::vector<DiffPageChange> changes;  // in the order to list them
  std::vector<DiffPageNode> nodes;
};

// A differential flame graph.
std::string diff_page(const DiffPage& diff);

}  // namespace prof::views
