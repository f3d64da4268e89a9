#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "collector/analysis/quality.h"

namespace prof::analysis {

// The CPU time that is in no sample: a line for each cause, the largest first, and one for what has none.
struct GapLines {
  std::vector<Warning> notable;
  std::vector<std::string> minor;
};

GapLines describe_gaps(const Summary& summary, int64_t sampled_cpu_ns);

}  // namespace prof::analysis
