#include "collector/gate/reports/budget_report.h"

#include <algorithm>
#include <cmath>

#include "collector/base/json_writer.h"
#include "collector/base/units.h"
#include "collector/gate/reports/figures.h"

namespace prof::gate {
namespace {

std::string amount_text(LimitUnit unit, double amount) {
  if (unit == LimitUnit::seconds) return seconds_text(amount);
  return unit == LimitUnit::fraction ? fmt::format("{:.4g}%", amount * 100) : fmt::format("{:.0f}", amount);
}

std::string budget_name(const BudgetResult& result) {
  std::string name = info_on(result.budget.measure).description;
  if (!result.budget.subject.empty()) name += " " + result.budget.subject;
  return result.label.empty() ? name : name + " with " + result.label;
}

// How far it is past its limit, as a fraction of the larger of the two. 0 if it is kept.
double excess_of(const BudgetResult& result) {
  const double limit = result.budget.limit;
  return result.broken() ? std::abs(result.value - limit) / std::max(result.value, limit) : 0;
}

}  // namespace

size_t CheckResult::broken() const { return std::ranges::count_if(budgets, &BudgetResult::broken); }

CiReport budget_report(const CheckResult& result) {
  CiReport report{.title = "prof check"};
  views::Table table{.heading = {{"result", "measured", "limit"}, "budget"},
                     .least_name_width = kLeastNameWidth};
  std::vector<std::pair<double, views::Table::Row>> rows;
  for (const BudgetResult& budget : result.budgets) {
    const MeasureInfo& info = info_on(budget.budget.measure);
    const std::string name = budget_name(budget);
    const std::string value = amount_text(info.unit, budget.value);
    const std::string limit =
        (info.is_floor() ? "at least " : "at most ") + amount_text(info.unit, budget.budget.limit);
    const std::string message = fmt::format("{}: {}, and the limit is {}", name, value, limit);
    rows.push_back({excess_of(budget), {{budget.broken() ? "BROKEN" : "ok", value, limit}, name}});
    report.findings.push_back({budget.broken() ? Severity::failure : Severity::fine,
                               name,
                               message,
                               {{message, budget.file, budget.line}}});
  }
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.first; });
  for (auto& row : rows) table.rows.push_back(std::move(row.second));

  const size_t broken = result.broken();
  const std::string all = format_count(result.budgets.size(), "budget", "budgets");
  report.sections.push_back(
      {.severity = broken > 0 ? Severity::failure : Severity::fine,
       .headline = broken > 0 ? fmt::format("Fail: {} of {} broken in {}", broken, all, result.file)
                              : fmt::format("Pass: {} kept in {}", all, result.file),
       .tables = {std::move(table)},
       .notes = result.notes});
  return report;
}

void write_budget_json(const CheckResult& result, Output& out) {
  constexpr std::array<const char*, 3> kUnitNames = {"seconds", "fraction", "count"};
  JsonWriter json(out, JsonWriter::Layout::indented);
  json.begin_object().field("verdict", result.broken() > 0 ? "fail" : "pass").field("profile", result.file);
  json.key("budgets").begin_array();
  for (const BudgetResult& budget : result.budgets) {
    const MeasureInfo& info = info_on(budget.budget.measure);
    json.begin_object().field("budget", info.option).field("subject", budget.budget.subject);
    json.field("label", budget.label).field("value", budget.value).field("limit", budget.budget.limit);
    json.field("unit", kUnitNames.at(static_cast<size_t>(info.unit))).field("broken", budget.broken());
    json.field("file", budget.file).field("line", budget.line).end_object();
  }
  json.end_array().key("notes").array(result.notes).end_object();
  out.write("\n");
}

}  // namespace prof::gate
