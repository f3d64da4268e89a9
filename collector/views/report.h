#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "collector/analysis/selection.h"
#include "collector/profile/streamed_profile.h"
#include "collector/views/printer.h"

namespace prof::views {

// Each view that is asked for is printed; with none, the hottest functions are.
struct ReportOptions {
  analysis::Selection selection;
  bool tree = false;
  std::optional<std::string> callers;   // a pattern for a function
  std::optional<std::string> source;    // likewise
  std::optional<std::string> assembly;  // likewise
  std::optional<std::string> group_by;  // "process", "program", "thread", "module" or "label:KEY"
  bool commands = false;
  bool locks = false;
  bool spans = false;
  bool growth = false;
  // The profile's path, if the user chose no metric. With no view either, a heap's main holders come first.
  std::optional<std::string> overview_of;

  bool sort_by_total = false;
  bool signatures = false;
  bool fold_recursion = false;
  uint32_t limit = 25;                // rows of a list: one screen; 0 for all
  std::optional<double> min_percent;  // a tree leaves out what is lighter
  std::optional<uint32_t> depth;      // of a tree or call path; 0 for no limit
  std::vector<std::string> source_dirs;
};

// A report keeps to 160 columns, in a pipe or a log too, unless it is to show whole names.
Terminal report_terminal(Terminal terminal, const analysis::Selection& selection = {});

// Throws Error if an option does not suit the profile.
void print_report(ProfileSource source, const ReportOptions& options, Printer& printer);

}  // namespace prof::views
