// Gathers runs one profile at a time, so that no more than one is ever in memory.
#pragma once

#include <string>
#include <vector>

#include "collector/gate/matched_runs.h"
#include "collector/gate/metrics.h"
#include "collector/profile/row_hashes.h"

namespace prof::gate {

class RunSet {
 public:
  // Adds some of the profile's samples as one run. A merged profile counts as one
  // run with the mean of its runs' amounts.
  Run& add(size_t side, const Profile& profile, const Selected& selected, TotalFrom total_from,
           const analysis::InterpreterFold& fold = {});

  size_t runs(size_t side) const { return runs_[side].size(); }
  // Their paths mean nothing outside this set.
  const BySide<std::vector<Run>>& unmatched() const { return runs_; }

  MatchedRuns matched() const;

 private:
  struct Side {
    Interner<Module> modules;
    Interner<Function> functions;
    std::vector<SourceFrame> positions;  // of each function's definition, or else of a line in it
    analysis::CallTree paths{analysis::CallTree::Recursion::direct_folded};
  };

  BySide<Side> sides_;
  BySide<std::vector<Run>> runs_;
};

}  // namespace prof::gate
