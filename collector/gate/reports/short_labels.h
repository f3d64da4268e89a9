#pragma once

#include "collector/gate/reports/comparison_report.h"

namespace prof::gate {

// The same result, with the names of its functions as people read them: see analysis::short_names().
ComparisonResult with_short_names(ComparisonResult result);

}  // namespace prof::gate
