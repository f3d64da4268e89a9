#include "collector/analysis/holders.h"

#include <algorithm>
#include <array>

#include "collector/analysis/own_code.h"

namespace prof::analysis {
namespace {

constexpr std::array<std::string_view, 4> kStartFunctions = {"__libc_start_call_main", "__libc_start_main",
                                                             "libc_start_main_stage2", "start_thread"};

}  // namespace

HolderPaths::HolderPaths(const Profile& profile, const FunctionIndex& functions, FrameFold fold,
                         uint32_t depth)
    : profile_(profile),
      functions_(functions),
      fold_(std::move(fold)),
      depth_(depth),
      paths_(profile.stacks.size(), kNone) {
  for (const Function& function : profile.functions) {
    is_start_.push_back(std::ranges::count(kStartFunctions, function.name) != 0);
    is_library_.push_back(has_standard_name(function.name));
  }
}

NodeId HolderPaths::path_of(StackId stack) {
  NodeId& path = paths_[stack];
  if (path != kNone) return path;
  uint32_t depth = 0;
  const auto add = [&](const SourceFrame& frame) {
    const auto [place, is_new] = places_.intern({functions_.key(frame.function), frame.line});
    if (is_new) frames_.push_back(&frame);
    path = tree_.child(path, place);
    depths_.resize(tree_.size(), ++depth);
  };
  visit_frames(profile_, stack, fold_, [&](const Frame& frame) {
    const FunctionId physical = profile_.locations[frame.location].frames.front().function;
    if (depth == depth_ || (depth != 0 && is_start_[physical])) return false;
    if (depth != 0 || !is_library_[frame.source.function]) add(frame.source);
    return true;
  });
  if (path == kNone) add(*frames_of(profile_, stack, fold_).front());
  return path;
}

NodeId HolderPaths::shortened(NodeId path, uint32_t depth) const {
  while (path != kNone && depths_[path] > depth) path = tree_[path].parent;
  return path;
}

std::vector<const SourceFrame*> HolderPaths::frames(NodeId path) const {
  std::vector<const SourceFrame*> frames;
  for (const Key place : tree_.keys_on(path)) frames.push_back(frames_[place]);
  return frames;
}

}  // namespace prof::analysis
