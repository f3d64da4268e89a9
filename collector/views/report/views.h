#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "collector/analysis/function_index.h"
#include "collector/analysis/quality.h"
#include "collector/views/heap_text.h"
#include "collector/views/report.h"
#include "collector/views/report/groups.h"
#include "collector/views/values.h"

namespace prof::views {

// A sum of samples. The variance is in a view's own unit: see ViewContext::Variances.
struct Figure {
  int64_t value = 0;
  int64_t variance = 0;

  Figure& operator+=(Figure other) { return *this = {value + other.value, variance + other.variance}; }
};

// What every view works from.
struct ViewContext {
  ViewContext(ProfileSource whole, const ReportOptions& asked, Printer& target);

  std::string percent(int64_t value) const;
  std::string amount(int64_t value) const { return format_value(metric.unit, value); }
  // The cells of a figure: its percentage, its amount and, where there are variances, its standard error.
  std::vector<std::string> cells(Figure figure) const;
  std::vector<std::string> headings(std::string of_percentage) const;
  std::optional<Style> heat(int64_t value) const;
  double min_percent() const { return options.min_percent.value_or(0.5); }  // of a call
  bool is_worth_showing(int64_t value) const;
  // What to call a function.
  std::string name(analysis::Key key) const { return std::string(functions[key].name); }
  // A function, after the figure's cells.
  Table::Row row(analysis::Key key, Figure figure) const;

  Figure self_of(analysis::Key key) const {
    return {costs[key].self, variances ? variances->costs[key].self : 0};
  }
  Figure total_of(analysis::Key key) const {
    return {costs[key].total, variances ? variances->costs[key].total : 0};
  }
  Figure total_at(analysis::NodeId node) const {
    return {tree.total[node], variances ? variances->tree.total[node] : 0};
  }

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

  ProfileSource source;
  const Profile& profile;  // its samples may be only totals
  const ReportOptions& options;
  Printer& printer;
  const Metric& metric;
  analysis::FrameFold fold;
  std::optional<GroupSums> groups;  // for --group-by
  analysis::Quality quality;
  std::vector<Sample> samples;  // the selected ones, as StackSums gives them
  analysis::FunctionIndex functions;
  analysis::CostTree tree;
  std::vector<analysis::Cost> costs;  // by function

  // Variances add up as values do. So they are samples too, scaled to fit whole numbers, and are summed by
  // the same code into a tree with the same nodes.
  struct Variances {
    Variances(const ViewContext& view, double total);

    double scale;  // the variance that 1 stands for
    std::optional<GroupSums> groups;
    std::vector<Sample> samples;
    analysis::CostTree tree;
    std::vector<analysis::Cost> costs;
  };
  std::vector<analysis::HeapSample> heap;  // the selected ones of a heap metric
  std::optional<Variances> variances;      // of these, unless all are exact
};

inline std::vector<std::string> joined(std::vector<std::string> cells, const std::vector<std::string>& more) {
  cells.insert(cells.end(), more.begin(), more.end());
  return cells;
}

// The command if there is one, the figures, the warnings and the hints.
void print_quality(const std::vector<std::string>& command, const analysis::Quality& quality,
                   Printer& printer, size_t most_unprofiled = SIZE_MAX);

// To end a message with: see analysis::did_you_mean().
std::string similar_functions(const Profile& profile, std::string_view pattern);

// Its file and line, or else its origin.
std::string place_text(const analysis::FunctionIndex& functions, const SourceFrame& frame);

Table function_table(const ViewContext& view);
// Speaks up if the instances of a template together outweigh every function. `option` is how to sum them.
void print_template_hint(const ViewContext& view, std::string_view option);

void print_functions(const ViewContext& view);
void print_tree(const ViewContext& view);
void print_callers(const ViewContext& view, const std::string& pattern);
void print_source(const ViewContext& view, const std::string& pattern);
void print_assembly(const ViewContext& view, const std::string& pattern);
void print_commands(const ViewContext& view);
void print_leading_commands(const ViewContext& view);  // only the heaviest and the longest
void print_hidden_threads(const ViewContext& view);
void print_groups(const ViewContext& view, const GroupSums& groups);
void print_locks(const ViewContext& view);
void print_spans(const ViewContext& view);
void print_growth(const ViewContext& view);

// The few call paths that held the most at the peak and at the end, of a profile that has HeapTotals.
void print_holders(const Profile& profile, analysis::Selection selection,
                   const analysis::FunctionIndex& functions, const analysis::FrameFold& fold,
                   Printer& printer);
// The commands that say more of the heap.
std::string more_on_heap(const std::string& path);

}  // namespace prof::views
