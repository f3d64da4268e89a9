// The three times that the gate compares: cpu, wall and elapsed.
#pragma once

#include <string>
#include <vector>

#include "collector/analysis/selection.h"

namespace prof::gate {

inline constexpr const char* kElapsedMetric = "elapsed";

// Both throw Error for another metric.
const Metric& time_metric(const std::string& name);
// Elapsed time has no samples of its own. Each moment is shared among the threads that could run then, or
// else among those that waited. Of these, idle_threads() come late, and waits for a child last.
std::vector<Sample> select_time(const Profile& profile, const analysis::Selection& selection);

// Where a run's total comes from. Only the whole of its CPU time or elapsed time is known exactly.
enum class TotalFrom : uint8_t { kernel, lifetime, samples };

TotalFrom total_source_for(const analysis::Selection& selection);
// 0 if it is not known.
int64_t exact_total_ns(const Profile& profile, TotalFrom source);

}  // namespace prof::gate
