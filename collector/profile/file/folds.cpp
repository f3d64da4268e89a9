#include "collector/profile/file/folds.h"

#include <map>

namespace prof::inline profile {
namespace {

class FoldResolver {
 public:
  explicit FoldResolver(Profile& profile) : profile_(&profile) {
    for (FunctionId id = 0; id < profile.functions.size(); ++id) {
      const std::vector<FoldedFunction>& members = profile.functions[id].folded;
      for (size_t i = 0; i < members.size(); ++i) members_.try_emplace({id, members[i].symbol}, Member{i});
    }
  }

  bool has_work() const { return !members_.empty(); }

  LocationId location_for(LocationId location, const std::string& callee) {
    const FunctionId shared = profile_->locations[location].frames.front().function;
    const auto member = members_.find({shared, callee});
    if (member == members_.end()) return copy_of(location, shared, false);
    auto& [index, function] = member->second;
    if (function == kNone) function = add_function(shared, index);
    return copy_of(location, function, index == 0);
  }

 private:
  struct Member {
    size_t index = 0;
    FunctionId function = kNone;
  };

  FunctionId add_function(FunctionId shared_id, size_t index) {
    const Function& shared = profile_->functions[shared_id];
    const FoldedFunction& member = shared.folded[index];
    Function function{.name = member.name,
                      .signature = member.signature,
                      .file = index == 0 ? shared.file : "",
                      .line = index == 0 ? shared.line : 0,
                      .module = shared.module,
                      .start = shared.start,
                      .size = shared.size,
                      .unit = member.unit};
    profile_->functions.push_back(std::move(function));
    return static_cast<FunctionId>(profile_->functions.size() - 1);
  }

  // The lines, inlined calls and callee hold only for the function that the debug information describes.
  LocationId copy_of(LocationId id, FunctionId function, bool is_described) {
    const auto [copy, added] = copies_.try_emplace({id, function}, id);
    if (!added) return copy->second;
    const Location& original = profile_->locations[id];
    Location location = is_described ? original : Location{original.module, original.address, {{}}};
    location.frames.front().function = function;
    if (location == original) return id;
    profile_->locations.push_back(std::move(location));
    return copy->second = static_cast<LocationId>(profile_->locations.size() - 1);
  }

  Profile* profile_;
  std::map<std::pair<FunctionId, std::string>, Member> members_;  // by symbol
  std::map<std::pair<LocationId, FunctionId>, LocationId> copies_;
};

}  // namespace

void name_folded_frames(Profile& profile) {
  FoldResolver resolver(profile);
  if (!resolver.has_work()) return;
  // Parents come first, so a caller that is folded itself has been settled.
  for (StackNode& node : profile.stacks) {
    if (profile.functions[profile.locations[node.location].frames.front().function].folded.empty()) continue;
    const std::string callee =
        node.parent == kNone ? "" : profile.locations[profile.stacks[node.parent].location].callee;
    node.location = resolver.location_for(node.location, callee);
  }
}

}  // namespace prof::inline profile
