#include "collector/gate/reports/budget_report.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "collector/base/json_writer.h"
#include "collector/base/units.h"
#include "collector/gate/reports/figures.h"

namespace prof::gate {
namespace {

std::string figure_text(LimitUnit unit, double amount) {
  if (unit == LimitUnit::bytes) return amount_text(Unit::bytes, amount);
  if (unit == LimitUnit::seconds) return seconds_text(amount);
  return unit == LimitUnit::fraction ? fmt::format("{:.4g}%", amount * 100)
                                     : amount_text(Unit::count, amount);
}

std::string budget_name(const BudgetResult& result) {
  const MeasureInfo& info = info_on(result.budget.measure);
  std::string name = (result.budget.unit != info.unit ? "share of " : "") + std::string(info.description);
  if (!result.budget.subject.empty())
    name += (info.subject == BudgetSubject::optional ? " in " : " ") + result.budget.subject;
  return result.label.empty() ? name : name + " with " + result.label;
}

std::string measured_text(const BudgetResult& result) {
  const LimitUnit unit = result.budget.unit;
  const std::string text = figure_text(unit, result.value);
  if (result.sampled && result.sampled->reach() > 0)
    return fmt::format("{} ({} to {})", text, figure_text(unit, result.sampled->low),
                       figure_text(unit, result.sampled->high));
  // A few bytes too many must not read as the limit itself.
  const bool hides_excess =
      unit == LimitUnit::bytes && result.broken() && text == figure_text(unit, result.budget.limit);
  return hides_excess ? amount_text(Unit::count, result.value) + " B" : text;
}

// How far it is past its limit, as a fraction of the larger of the two. 0 if it is kept.
double excess_of(const BudgetResult& result) {
  const double limit = result.budget.limit;
  return result.broken() ? std::abs(result.value - limit) / std::max(result.value, limit) : 0;
}

void add_doubt(const CheckResult& result, Severity severity, ReportSection& section) {
  section.notes.emplace_back(
      "An unsure budget's limit is within the error of sampling, whose 95% interval is in brackets. Record "
      "with a shorter --heap-interval; 1 is exact.");
  if (result.broken() > 0) return;
  section.severity = severity;
  section.headline = fmt::format("Inconclusive: {} of {} unsure in {}", result.unsure(),
                                 format_count(result.budgets.size(), "budget", "budgets"), result.file);
}

std::vector<std::string> alerts_of(const RunEndings& endings) {
  std::vector<std::string> lines = endings.death_lines;
  lines.insert(lines.end(), endings.failure_lines.begin(), endings.failure_lines.end());
  return lines;
}

Finding finding_of(Severity severity, std::string name, const std::vector<std::string>& lines) {
  return {severity, std::move(name), fmt::to_string(fmt::join(lines, ". "))};
}

void add_endings(const CheckResult& result, CiReport& report) {
  const RunEndings& endings = result.endings;
  ReportSection& section = report.sections.back();
  section.lines = alerts_of(endings);
  if (!endings.failure_lines.empty()) {
    report.findings.insert(report.findings.begin() + (endings.deaths > 0 ? 1 : 0),
                           finding_of(Severity::warning, "exit status", endings.failure_lines));
    if (section.severity == Severity::fine) section.headline += ", but its command failed";
    section.severity = std::max(section.severity, Severity::warning);
  }
  if (endings.deaths == 0) return;
  section.headline =
      fmt::format("Fail: {} crashed or {} killed in {}", format_count(endings.deaths, "process", "processes"),
                  endings.deaths == 1 ? "was" : "were", result.file);
  if (const size_t others = result.broken() - 1; others > 0)
    section.headline += fmt::format(", and {} broken", format_count(others, "budget is", "budgets are"));
  section.notes.insert(
      section.notes.begin(),
      "The figures may be of only a part of the work. To allow a crash that is intended, give "
      "--allow-crash NAME or --allow-death-tests.");
}

}  // namespace

size_t CheckResult::broken() const { return std::ranges::count_if(budgets, &BudgetResult::broken); }

size_t CheckResult::unsure() const { return std::ranges::count_if(budgets, &BudgetResult::unsure); }

CiReport budget_report(const CheckResult& result) {
  CiReport report{.title = "prof check"};
  views::Table table{.heading = {{"result", "measured", "limit"}, "budget"},
                     .least_name_width = kLeastNameWidth};
  const Severity if_unsure = result.strict ? Severity::failure : Severity::warning;
  std::vector<std::pair<std::pair<Severity, double>, views::Table::Row>> rows;
  for (const BudgetResult& budget : result.budgets) {
    const MeasureInfo& info = info_on(budget.budget.measure);
    const std::string name = budget_name(budget);
    const std::string value = measured_text(budget);
    const std::string limit =
        (info.is_floor() ? "at least " : "at most ") + figure_text(budget.budget.unit, budget.budget.limit);
    const std::string message = fmt::format("{}: {}, and the limit is {}", name, value, limit);
    const auto [word, severity] = budget.broken()   ? std::pair("BROKEN", Severity::failure)
                                  : budget.unsure() ? std::pair("unsure", if_unsure)
                                                    : std::pair("ok", Severity::fine);
    rows.push_back({{severity, excess_of(budget)}, {{word, value, limit}, name}});
    report.findings.push_back(budget.budget.measure == Measure::crashes
                                  ? finding_of(severity, name, result.endings.death_lines)
                                  : Finding{severity, name, message, {{message, budget.file, budget.line}}});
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
  if (result.unsure() > 0) add_doubt(result, if_unsure, report.sections.back());
  add_endings(result, report);
  return report;
}

void write_budget_json(const CheckResult& result, Output& out) {
  constexpr std::array kUnitNames = {"seconds", "fraction", "count", "bytes"};
  const char* unless_broken = result.unsure() > 0 ? "inconclusive" : "pass";
  JsonWriter json(out, JsonWriter::Layout::indented);
  json.begin_object()
      .field("verdict", result.broken() > 0 ? "fail" : unless_broken)
      .field("profile", result.file);
  json.key("alerts").array(alerts_of(result.endings));
  json.key("budgets").begin_array();
  for (const BudgetResult& budget : result.budgets) {
    const MeasureInfo& info = info_on(budget.budget.measure);
    json.begin_object().field("budget", info.option).field("subject", budget.budget.subject);
    json.field("label", budget.label).field("value", budget.value).field("limit", budget.budget.limit);
    json.field("unit", kUnitNames.at(static_cast<size_t>(budget.budget.unit)))
        .field("broken", budget.broken());
    if (budget.sampled)
      json.field("low", budget.sampled->low)
          .field("high", budget.sampled->high)
          .field("unsure", budget.unsure());
    json.field("file", budget.file).field("line", budget.line).end_object();
  }
  json.end_array().key("notes").array(result.notes).end_object();
  out.write("\n");
}

}  // namespace prof::gate
