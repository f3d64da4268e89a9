#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "collector/analysis/quality.h"
#include "collector/views/function_keys.h"
#include "collector/views/report.h"
#include "collector/views/stack_tree.h"

namespace prof {

// What every view works from.
struct ViewContext {
  ViewContext(const Profile& whole, const ReportOptions& asked, Printer& target);

  std::string percent(int64_t ns) const;
  bool is_worth_showing(int64_t ns) const;

  // The keys of the sampled functions that match, heaviest first. Throws Error if there is none.
  std::vector<StackTree::Key> find_functions(const std::string& pattern) const;

  // How many of `count` rows to print, and the line that follows them if that is not all.
  size_t shown_rows(size_t count) const {
    return options.limit == 0 ? count : std::min<size_t>(count, options.limit);
  }
  void mention_hidden_rows(size_t count) const;

  const Profile& profile;
  const ReportOptions& options;
  Printer& printer;
  std::vector<Sample> samples;
  FunctionKeys names;
  StackTree tree;
  std::vector<Times> times;  // by key
};

// The command, the figures, the warnings and the hints.
void print_quality(const Profile& profile, const Quality& quality, Printer& printer);

Table function_table(const ViewContext& view);

void print_functions(const ViewContext& view);
void print_tree(const ViewContext& view);
void print_callers(const ViewContext& view, const std::string& pattern);
void print_source(const ViewContext& view, const std::string& pattern);
void print_groups(const ViewContext& view, const std::string& grouping);
void print_locks(const ViewContext& view);
void print_spans(const ViewContext& view);

}  // namespace prof
