#pragma once

#include <string>
#include <utility>
#include <vector>

#include "collector/profile/row_hashes.h"

namespace prof::inline profile {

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
  Profile finish();

 private:
  std::vector<ModuleId> add_modules(const Profile& profile);
  std::vector<StackId> add_stacks(const Profile& profile);
  void add_activity(const Profile& profile, int64_t start_ns);
  void add_summary(const Summary& summary, const std::string& name);
  void warn(const std::string& warning);

  MergeKind kind_;
  bool is_empty_ = true;
  Profile merged_;                                        // without the tables below
  Interner<std::pair<std::string, std::string>> builds_;  // the path and build id of each module
  Interner<Metric> metrics_;
  Interner<Function> functions_;
  Interner<Location> locations_;
  StackTable stacks_;
  Interner<LabelSet> label_sets_;
};

}  // namespace prof::inline profile
