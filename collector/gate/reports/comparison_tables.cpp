#include "collector/gate/reports/comparison_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "collector/gate/reports/change_text.h"
#include "collector/gate/reports/comparison_report.h"
#include "collector/gate/reports/figures.h"

namespace prof::gate {
namespace {

views::Table empty_change_table(std::string title, const char* subject) {
  return {.heading = {{"base", "new", "change", "of total", "interval", "result"}, subject},
          .title = std::move(title),
          .least_name_width = kLeastNameWidth};
}

views::Table::Row change_row(Unit unit, const AmountChange& time, std::string name, std::string module = "") {
  return {{amount_text(unit, time.amount[kBase]), amount_text(unit, time.amount[kNew]), own_change_text(time),
           change_text(time.change.estimate), range_text(time.change), name_of(time.trend, unit)},
          std::move(name),
          std::move(module)};
}

std::string noun_for(const Comparison& comparison) {
  return comparison.design.is_timed() ? "time" : json_name(comparison.design.unit);
}

void cut_to(views::Table& table, size_t rows) {
  if (table.rows.size() <= rows) return;
  table.title += fmt::format(", first {} of {}", rows, table.rows.size());
  table.rows.resize(rows);
}

views::Table own_amount_table(const Comparison& comparison) {
  views::Table table = empty_change_table("Functions by own " + noun_for(comparison), "function");
  for (const FunctionChange& row : comparison.functions) {
    if (std::ranges::max(row.self.amount) == 0) continue;
    table.rows.push_back(
        change_row(comparison.design.unit, row.self, row.function.label(), row.function.module));
  }
  return table;
}

views::Table one_sided_table(const Comparison& comparison) {
  views::Table table = empty_change_table(
      "Functions sampled on one side only (counted in their callers' own " + noun_for(comparison) + ")",
      "function");
  for (const FunctionChange& row : comparison.functions) {
    // A rarely sampled function may be absent from one side by chance, so the change must be significant.
    if (row.function.on_both_sides() || !row.total.change.excludes_zero()) continue;
    table.rows.push_back(
        change_row(comparison.design.unit, row.total, row.function.label(), row.function.module));
    if (row.total.trend == Trend::within_noise) table.rows.back().figures.back() = "moved";
  }
  return table;
}

// A function that changed under several callers gets one row, since it is one finding.
views::Table path_table(const Comparison& comparison) {
  views::Table table = empty_change_table("Call paths that changed", "call path");
  const auto finding_of = [&](uint32_t path) {
    return std::pair(comparison.paths[path].key, comparison.paths[path].total.trend);
  };
  const std::vector<uint32_t> paths = source_paths(comparison);
  std::map<std::pair<FunctionId, Trend>, size_t> counts;
  for (const uint32_t path : paths) ++counts[finding_of(path)];
  for (const uint32_t path : paths) {
    const size_t count = std::exchange(counts[finding_of(path)], 0);
    if (count == 0) continue;
    table.rows.push_back(change_row(
        comparison.design.unit, comparison.paths[path].total,
        path_text(comparison.names_on(path)) + (count > 1 ? fmt::format(", the largest of {}", count) : "")));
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
  std::vector<views::Table> tables = {own_amount_table(comparison), one_sided_table(comparison),
                                      path_table(comparison)};
  for (views::Table& table : tables) cut_to(table, rows);
  std::erase_if(tables, [](const views::Table& table) { return table.rows.empty(); });
  return tables;
}

views::Table benchmark_table(const std::vector<BenchmarkChange>& benchmarks, size_t rows) {
  views::Table table{.heading = {{"base", "new", "change", "interval", "result"}, "benchmark"},
                     .title = "Time per iteration",
                     .least_name_width = kLeastNameWidth};
  for (const auto& [name, seconds, change] : benchmarks) {
    table.rows.push_back(
        {{seconds_text(mean(seconds[kBase])), seconds_text(mean(seconds[kNew])), change_text(change.estimate),
          range_text(change), name_of(trend_of(change), Unit::nanoseconds)},
         name});
  }
  cut_to(table, rows);
  return table;
}

}  // namespace prof::gate
