// GitHub drops a step's whole summary if it is too large, so this cuts a report to fit.
#pragma once

#include <cstddef>
#include <string>

#include "collector/gate/reports/ci_report.h"

namespace prof::gate {

inline constexpr size_t kStepSummaryLimit = size_t{1024} * 1024;

// The report as Markdown of at most `room` bytes: its first section, then the others worst first. If any of
// it is left out, the last line says how much, and that the whole is in `place_of_whole`. Empty if there is
// no room for the first headline.
std::string step_summary(const CiReport& report, size_t room, const std::string& place_of_whole);

}  // namespace prof::gate
