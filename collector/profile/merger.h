#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "collector/profile/profile.h"

namespace prof {

enum class MergeKind : uint8_t {
  repeats,  // runs of the same job: they follow each other in time, and diff and check take their mean
  shards,   // parts of one job: they start together, and count as one run
};

// Joins profiles into one. Code and stacks are shared; processes and threads stay apart.
class ProfileMerger {
 public:
  explicit ProfileMerger(MergeKind kind) : kind_(kind) {}

  // `name` is for messages. Throws Error for a profile that does not go with the earlier ones.
  void add(const Profile& profile, const std::string& name);
  const Profile& merged() const { return merged_; }

 private:
  using FunctionKey = std::tuple<ModuleId, std::string, std::string, std::string, uint32_t>;
  using LocationKey = std::tuple<ModuleId, uint64_t, std::vector<std::pair<FunctionId, uint32_t>>>;

  std::vector<ModuleId> add_modules(const Profile& profile);
  std::vector<StackId> add_stacks(const Profile& profile);
  void add_activity(const Profile& profile, int64_t start_ns);
  void add_summary(const Summary& summary, const std::string& name);
  void warn(const std::string& warning);

  MergeKind kind_;
  bool is_empty_ = true;
  Profile merged_;
  std::map<std::pair<std::string, std::string>, ModuleId> modules_;  // by path and build id
  std::map<FunctionKey, FunctionId> functions_;
  std::map<LocationKey, LocationId> locations_;
  std::map<std::pair<StackId, LocationId>, StackId> stacks_;
  std::map<LabelSet, LabelSetId> label_sets_;
};

}  // namespace prof
