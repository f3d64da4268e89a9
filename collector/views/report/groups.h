#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "collector/analysis/frame_fold.h"
#include "collector/analysis/sample_sums.h"
#include "collector/base/interner.h"
#include "collector/profile/profile.h"

namespace prof::views {

// The samples of each group of --group-by, summed by their leaves.
class GroupSums {
 public:
  // A sample belongs to one row of a table, or to none, and rows of one name form a group.
  struct Grouping {
    std::string heading;
    std::function<uint32_t(const Sample&)> row_of;
    std::function<std::string(const Sample&)> name_of;
  };

  // Throws Error for an unknown grouping.
  GroupSums(const Profile& profile, const std::string& grouping, const analysis::FrameFold& fold);
  GroupSums(const GroupSums&) = delete;  // the grouping refers to the leaves
  GroupSums& operator=(const GroupSums&) = delete;

  void add(std::span<const Sample> samples);

  const std::string& heading() const { return grouping_.heading; }
  // After the last add().
  void finish() { totals_ = sums_.take(); }
  void for_each(
      const std::function<void(const std::string& group, FunctionId leaf, int64_t value)>& visit) const;

 private:
  const Profile& profile_;
  std::vector<FunctionId> leaves_;  // by stack
  Grouping grouping_;
  Interner<std::string> names_;
  std::vector<uint32_t> groups_;  // by row, plus one
  analysis::OriginSums sums_;     // by group and leaf
  std::vector<analysis::OriginSums::Sum> totals_;
};

}  // namespace prof::views
