#include "collector/analysis/holders.h"

#include <algorithm>
#include <array>

namespace prof::analysis {
namespace {

constexpr std::array<std::string_view, 9> kContainerLibraries = {
    "std::", "__gnu_cxx::", "alloc::", "<alloc::", "core::", "<core::", "hashbrown::", "__rust_", "__rdl_"};
constexpr std::array<std::string_view, 4> kStartFunctions = {"__libc_start_call_main", "__libc_start_main",
                                                             "libc_start_main_stage2", "start_thread"};

}  // namespace

HolderPaths::HolderPaths(const Profile& profile, const FunctionIndex& functions, const InterpreterFold& fold,
                         uint32_t depth)
    : profile_(profile),
      functions_(functions),
      fold_(fold),
      depth_(depth),
      paths_(profile.stacks.size(), kNone) {
  for (const Function& function : profile.functions) {
    is_start_.push_back(std::ranges::count(kStartFunctions, function.name) != 0);
    is_library_.push_back(std::ranges::any_of(
        kContainerLibraries, [&](std::string_view prefix) { return function.name.starts_with(prefix); }));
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
  const auto frames_at = [&](StackId node) -> const std::vector<SourceFrame>& {
    return profile_.locations[profile_.stacks[node].location].frames;
  };
  for (StackId node = stack; node != kNone && depth < depth_; node = profile_.stacks[node].parent) {
    if (fold_.hides(node, stack)) continue;
    if (depth != 0 && is_start_[frames_at(node).front().function]) break;
    for (auto frame = frames_at(node).rbegin(); frame != frames_at(node).rend() && depth < depth_; ++frame) {
      if (depth != 0 || !is_library_[frame->function]) add(*frame);
    }
  }
  if (path == kNone) add(frames_at(stack).back());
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
