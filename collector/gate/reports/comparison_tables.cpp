#include "collector/gate/reports/comparison_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "collector/base/units.h"
#include "collector/gate/name_search.h"
#include "collector/gate/reports/comparison_report.h"
#include "collector/gate/reports/figures.h"

namespace prof::gate {
namespace {

views::Table empty_change_table(std::string title, const char* subject) {
  return {.heading = {{"base", "new", "share", "of total", "interval", "result"}, subject},
          .title = std::move(title),
          .least_name_width = kLeastNameWidth};
}

views::Table::Row change_row(const Comparison& comparison, const TimeChange& time, std::string name,
                             std::string module = "") {
  const auto share_on = [&](size_t side) {
    return format_percent(std::min(1.0, sampled_share(comparison, time, side)));
  };
  return {{seconds_text(time.seconds[kBase]), seconds_text(time.seconds[kNew]),
           share_on(kBase) + " to " + share_on(kNew), change_text(time.change.estimate),
           range_text(time.change), name_of(time.trend)},
          std::move(name),
          std::move(module)};
}

void cut_to(views::Table& table, size_t rows) {
  if (table.rows.size() <= rows) return;
  table.title += fmt::format(", first {} of {}", rows, table.rows.size());
  table.rows.resize(rows);
}

views::Table own_time_table(const Comparison& comparison) {
  views::Table table = empty_change_table("Functions by own time", "function");
  for (const FunctionChange& row : comparison.functions) {
    if (std::ranges::max(row.self.seconds) == 0) continue;
    table.rows.push_back(change_row(comparison, row.self, row.function.label(), row.function.module));
  }
  return table;
}

views::Table one_sided_table(const Comparison& comparison) {
  views::Table table = empty_change_table(
      "Functions sampled on one side only (counted in their callers' own time)", "function");
  for (const FunctionChange& row : comparison.functions) {
    // A rarely sampled function may be absent from one side by chance, so the change must be significant.
    if (row.function.on_both_sides() || !row.total.change.excludes_zero()) continue;
    table.rows.push_back(change_row(comparison, row.total, row.function.label(), row.function.module));
    if (row.total.trend == Trend::within_noise) table.rows.back().figures.back() = "moved";
  }
  return table;
}

views::Table path_table(const Comparison& comparison) {
  views::Table table = empty_change_table("Call paths that changed", "call path");
  for (const uint32_t path : source_paths(comparison)) {
    table.rows.push_back(
        change_row(comparison, comparison.paths[path].total, path_text(comparison.names_on(path))));
  }
  return table;
}

}  // namespace

std::vector<uint32_t> source_paths(const Comparison& comparison) {
  // JSON spells out each path in full, and a path may be thousands of frames long.
  constexpr size_t kMostSourcePaths = 200;
  std::vector<uint32_t> paths;
  for (uint32_t path = 0; path < comparison.paths.size(); ++path) {
    if (comparison.paths[path].is_source) paths.push_back(path);
  }
  std::ranges::stable_sort(paths, std::greater(), [&](uint32_t path) {
    return std::abs(comparison.paths[path].total.change.estimate);
  });
  paths.resize(std::min(paths.size(), kMostSourcePaths));
  return paths;
}

std::vector<views::Table> change_tables(const Comparison& comparison, size_t rows) {
  std::vector<views::Table> tables = {own_time_table(comparison), one_sided_table(comparison),
                                      path_table(comparison)};
  for (views::Table& table : tables) cut_to(table, rows);
  std::erase_if(tables, [](const views::Table& table) { return table.rows.empty(); });
  return tables;
}

std::string short_name(const std::string& name) {
  constexpr size_t kLongestReadable = 60;
  return name.size() <= kLongestReadable ? name : without_template_arguments(name, "<...>");
}

std::string path_text(const std::vector<std::string>& names) {
  constexpr size_t kInnermostShown = 8;
  // What comes before main is the same in every path.
  size_t first = std::ranges::find(names, "main") - names.begin();
  if (first == names.size()) first = 0;
  std::string text;
  for (size_t i = first; i < names.size(); ++i) {
    text += (i == first ? "" : " > ") + short_name(names[i]);
    if (i == first && names.size() > first + kInnermostShown + 2) {
      i = names.size() - kInnermostShown - 1;
      text += fmt::format(" > ({} more)", i - first);
    }
  }
  return text;
}

}  // namespace prof::gate
