// Gathers runs one profile at a time, so that no more than one is ever in memory.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "collector/analysis/selection.h"
#include "collector/gate/call_tree.h"

namespace prof {

// Where a run's total comes from. The kernel's count is exact, but only for all CPU time together.
enum class TotalFrom : uint8_t { kernel, samples };

inline TotalFrom total_source_for(const Selection& selection) {
  return selection.metric == "cpu" && !selection.filters() ? TotalFrom::kernel : TotalFrom::samples;
}

class RunSet {
 public:
  // Adds `samples`, which are the profile's or some of them, as one run. A merged profile counts as one
  // run with the mean of its runs' times.
  void add(size_t side, const Profile& profile, const std::vector<Sample>& samples, TotalFrom total_from);

  size_t runs(size_t side) const { return tree_.runs[side].size(); }

  // The tree to compare. Unnamed functions stay apart only where both sides ran the very same module.
  CallTree matched() const;

 private:
  struct UnnamedCode {
    std::string build_id;
    std::string group_name;
  };

  FunctionId intern(size_t side, const Profile& profile, const SourceFrame& frame);

  CallTree tree_;
  std::map<FunctionId, UnnamedCode> unnamed_;
  std::map<std::string, BySide<bool>> sides_of_build_;
};

}  // namespace prof
