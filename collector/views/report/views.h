#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "collector/analysis/function_index.h"
#include "collector/analysis/quality.h"
#include "collector/views/report.h"
#include "collector/views/report/groups.h"
#include "collector/views/values.h"

namespace prof::views {

// What every view works from.
struct ViewContext {
  ViewContext(ProfileSource whole, const ReportOptions& asked, Printer& target);

  std::string percent(int64_t value) const;
  std::string amount(int64_t value) const { return format_value(metric.unit, value); }
  std::string heading() const { return style_of(metric.unit).heading; }  // of a column of amounts
  std::optional<Style> heat(int64_t value) const;
  bool is_worth_showing(int64_t value) const;
  // A function, after the value's percentage and amount.
  Table::Row row(analysis::Key key, int64_t value) const;

  // The keys of the sampled functions that match, heaviest first. Throws Error if there is none.
  std::vector<analysis::Key> find_functions(const std::string& pattern) const;

  // The quality, with a line on the fold if there is one. `switch_name` is how to undo that.
  analysis::Quality stated_quality(std::string_view switch_name = "--interpreter-frames") const;

  // How many of `count` rows to print.
  size_t shown_rows(size_t count) const {
    return options.limit == 0 ? count : std::min<size_t>(count, options.limit);
  }
  // After a blank line. `count` is as for shown_rows, and a line says how many of them are left out.
  void print(const Table& table, size_t count = 0) const;

  const Profile& profile;  // its samples may be only totals
  const ReportOptions& options;
  Printer& printer;
  const Metric& metric;
  analysis::InterpreterFold fold;
  std::optional<GroupSums> groups;  // for --group-by
  analysis::Quality quality;
  std::vector<Sample> samples;  // the selected ones, as StackSums gives them
  analysis::FunctionIndex functions;
  analysis::CostTree tree;
  std::vector<analysis::Cost> costs;  // by function
};

// The command if there is one, the figures, the warnings and the hints.
void print_quality(const std::vector<std::string>& command, const analysis::Quality& quality,
                   Printer& printer, size_t most_unprofiled = SIZE_MAX);

Table function_table(const ViewContext& view);

void print_functions(const ViewContext& view);
void print_tree(const ViewContext& view);
void print_callers(const ViewContext& view, const std::string& pattern);
void print_source(const ViewContext& view, const std::string& pattern);
void print_groups(const ViewContext& view, const GroupSums& groups);
void print_locks(const ViewContext& view);
void print_spans(const ViewContext& view);

}  // namespace prof::views
