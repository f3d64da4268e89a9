#include "collector/views/page/frame_tree.h"

#include <unordered_map>
#include <utility>

#include "collector/analysis/frames.h"
#include "collector/base/error.h"
#include "collector/base/interner.h"
#include "collector/base/units.h"

namespace prof {
namespace {

// The page keeps about 70 bytes for each node, and browsers give a tab a few gigabytes at best.
constexpr size_t kMostPageNodes = 20'000'000;

std::vector<bool> sampled_stacks_and_callers(const Profile& profile) {
  std::vector<bool> used(profile.stacks.size());
  for (const Sample& sample : profile.samples) {
    for (StackId stack = sample.stack; stack != kNone && !used[stack]; stack = profile.stacks[stack].parent) {
      used[stack] = true;
    }
  }
  return used;
}

// For each node, its place in depth-first order. Parents come before their children.
std::vector<uint32_t> depth_first_places(const std::vector<FrameTree::Node>& nodes) {
  std::vector<uint32_t> sizes(nodes.size(), 1);
  for (size_t node = nodes.size() - 1; node > 0; --node) sizes[nodes[node].parent] += sizes[node];
  std::vector<uint32_t> places(nodes.size());
  std::vector<uint32_t> next_child_places(nodes.size(), 1);
  for (size_t node = 1; node < nodes.size(); ++node) {
    uint32_t& free_place = next_child_places[nodes[node].parent];
    places[node] = std::exchange(free_place, free_place + sizes[node]);
    next_child_places[node] = places[node] + 1;
  }
  return places;
}

class FrameTreeBuilder {
 public:
  FrameTreeBuilder(const Profile& profile, bool signatures)
      : profile_(profile),
        signatures_(signatures),
        location_frames_(profile.locations.size()),
        node_of_stack_(profile.stacks.size()) {}

  // Its parent must have been added.
  void add(StackId stack) {
    const auto [parent, location] = profile_.stacks[stack];
    uint32_t node = parent == kNone ? 0 : node_of_stack_[parent];
    for (const uint32_t frame : frames_at(location)) node = child(node, frame);
    node_of_stack_[stack] = node;
  }

  FrameTree build() const {
    FrameTree tree{functions_.values(), files_.values(), frames_.values(), nodes_, node_of_stack_};
    const std::vector<uint32_t> places = depth_first_places(nodes_);
    for (size_t node = 1; node < nodes_.size(); ++node) {
      tree.nodes[places[node]] = {places[nodes_[node].parent], nodes_[node].frame};
    }
    for (uint32_t& node : tree.node_of_stack) node = places[node];
    return tree;
  }

 private:
  const std::vector<uint32_t>& frames_at(LocationId location) {
    std::vector<uint32_t>& ids = location_frames_[location];
    if (!ids.empty()) return ids;
    for (const SourceFrame& source : profile_.locations[location].frames) {
      const Function& function = profile_.functions[source.function];
      FrameTree::Frame frame;
      frame.function =
          functions_.id({signatures_ ? full_signature(function) : function.name, function.module});
      frame.inlined = !ids.empty();
      if (source.line != 0 && !source.file.empty()) {
        frame.file = files_.id(source.file);
        frame.line = source.line;
      }
      ids.push_back(frames_.id(frame));
    }
    return ids;
  }

  uint32_t child(uint32_t parent, uint32_t frame) {
    const auto [entry, is_new] = children_.try_emplace(uint64_t{parent} << 32U | frame, nodes_.size());
    if (is_new) nodes_.push_back({parent, frame});
    if (nodes_.size() > kMostPageNodes) {
      throw Error("a page holds at most " + format_count(kMostPageNodes) +
                  " distinct call paths; choose fewer with --process, --thread, --from or --to");
    }
    return entry->second;
  }

  const Profile& profile_;
  bool signatures_;
  Interner<FrameTree::NamedFunction> functions_;
  Interner<std::string> files_;
  Interner<FrameTree::Frame> frames_;
  std::vector<std::vector<uint32_t>> location_frames_;
  std::vector<FrameTree::Node> nodes_{1};
  std::unordered_map<uint64_t, uint32_t> children_;
  std::vector<uint32_t> node_of_stack_;
};

}  // namespace

FrameTree build_frame_tree(const Profile& profile, bool signatures) {
  FrameTreeBuilder builder(profile, signatures);
  const std::vector<bool> used = sampled_stacks_and_callers(profile);
  for (StackId stack = 0; stack < used.size(); ++stack) {
    if (used[stack]) builder.add(stack);
  }
  return builder.build();
}

}  // namespace prof
