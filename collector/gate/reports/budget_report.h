#pragma once

#include <string>
#include <vector>

#include "collector/gate/budgets.h"
#include "collector/gate/reports/ci_report.h"

namespace prof::gate {

struct CheckResult {
  std::string file;
  std::vector<BudgetResult> budgets;
  std::vector<std::string> notes;

  size_t broken() const;
};

CiReport budget_report(const CheckResult& result);
void write_budget_json(const CheckResult& result, Output& out);

}  // namespace prof::gate
