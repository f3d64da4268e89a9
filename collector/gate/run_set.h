// Gathers runs one profile at a time, so that no more than one is ever in memory.
#pragma once

#include <string>
#include <vector>

#include "collector/analysis/selection.h"
#include "collector/gate/matched_runs.h"
#include "collector/profile/row_hashes.h"

namespace prof::gate {

// The gate works on time alone. Both throw Error for another metric.
const Metric& time_metric(const std::string& name);
std::vector<Sample> select_time(const Profile& profile, const analysis::Selection& selection);

// Where a run's total comes from. The kernel's count is exact, but only for all CPU time together.
enum class TotalFrom : uint8_t { kernel, samples };

inline TotalFrom total_source_for(const analysis::Selection& selection) {
  return selection.metric == "cpu" && !selection.filters() ? TotalFrom::kernel : TotalFrom::samples;
}

class RunSet {
 public:
  // Adds `samples`, which are the profile's or some of them, as one run. A merged profile counts as one
  // run with the mean of its runs' times.
  void add(size_t side, const Profile& profile, const std::vector<Sample>& samples, TotalFrom total_from);

  size_t runs(size_t side) const { return sides_[side].runs.size(); }

  MatchedRuns matched() const;

 private:
  struct Side {
    Interner<Module> modules;
    Interner<Function> functions;
    std::vector<SourceFrame> positions;  // of each function's definition, or else of a line in it
    analysis::CallTree paths{analysis::CallTree::DirectRecursion::one_node};
    std::vector<Run> runs;
  };

  BySide<Side> sides_;
};

}  // namespace prof::gate
