#pragma once

#include "collector/gate/reports/comparison_report.h"

namespace prof::gate {

// Compares saved profiles, each as one run. A folder stands for its .prof files. Unless `per_label` is empty,
// also compares each value of that label. Throws Error.
ComparisonResult diff_profiles(const BySide<std::vector<std::string>>& paths,
                               const analysis::Selection& selection, const std::string& per_label,
                               Design design = Design::of_files());

}  // namespace prof::gate
