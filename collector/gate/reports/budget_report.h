#pragma once

#include <string>
#include <vector>

#include "collector/gate/budgets.h"
#include "collector/gate/reports/ci_report.h"
#include "collector/gate/run_endings.h"

namespace prof::gate {

struct CheckResult {
  std::string file;
  std::vector<BudgetResult> budgets;
  std::vector<std::string> notes;
  bool strict = false;
  RunEndings endings;

  size_t broken() const;
  size_t unsure() const;
  bool fails() const { return broken() > 0 || (strict && unsure() > 0); }
};

CiReport budget_report(const CheckResult& result);
void write_budget_json(const CheckResult& result, Output& out);

}  // namespace prof::gate
