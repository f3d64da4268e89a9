#include "collector/views/stack_tree.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "collector/analysis/frames.h"

namespace prof {

StackTree::StackTree(const Profile& profile, std::span<const Sample> samples, const KeyOf& key_of)
    : nodes_(1), stack_nodes_(profile.stacks.size(), kNone) {
  const std::vector<bool> used = used_stacks(profile, samples);
  std::unordered_map<uint64_t, NodeId> children;
  children.reserve(static_cast<size_t>(std::count(used.begin(), used.end(), true)));
  for (StackId stack = 0; stack < used.size(); ++stack) {
    if (!used[stack]) continue;
    const auto& [caller, location] = profile.stacks[stack];
    const std::vector<SourceFrame>& frames = profile.locations[location].frames;
    NodeId node = caller == kNone ? kRoot : stack_nodes_[caller];
    for (const SourceFrame& frame : frames) {
      const Key key = key_of(frame);
      const auto [child, is_new] = children.try_emplace(uint64_t{node} << 32 | key, nodes_.size());
      if (is_new) nodes_.push_back({{}, key, node, nodes_[node].depth + 1});
      node = child->second;
      if (&frame == &frames.front()) nodes_[node].inlined = false;
    }
    stack_nodes_[stack] = node;
  }

  for (const Sample& sample : samples) nodes_[stack_nodes_[sample.stack]].self_ns += sample.value;
  for (size_t id = nodes_.size() - 1; id > kRoot; --id) {
    nodes_[id].total_ns += nodes_[id].self_ns;
    nodes_[nodes_[id].parent].total_ns += nodes_[id].total_ns;
  }
  link_children();
}

void StackTree::link_children() {
  std::vector<NodeId> heaviest_first(nodes_.size() - 1);
  std::iota(heaviest_first.begin(), heaviest_first.end(), kRoot + 1);
  std::stable_sort(heaviest_first.begin(), heaviest_first.end(),
                   [this](NodeId a, NodeId b) { return nodes_[a].total_ns > nodes_[b].total_ns; });
  for (auto id = heaviest_first.rbegin(); id != heaviest_first.rend(); ++id) {
    nodes_[*id].next_sibling = std::exchange(nodes_[nodes_[*id].parent].first_child, *id);
  }
}

std::vector<Times> StackTree::times_by_key(size_t key_count) const {
  std::vector<Times> times(key_count);
  std::vector<uint32_t> open_calls(key_count);
  walk(
      [&](NodeId id) {
        const Node& node = nodes_[id];
        times[node.key].self_ns += node.self_ns;
        if (open_calls[node.key]++ == 0) times[node.key].total_ns += node.total_ns;
        return true;
      },
      [&](NodeId id) { --open_calls[nodes_[id].key]; });
  return times;
}

}  // namespace prof
