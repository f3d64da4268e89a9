#include "collector/analysis/call_tree.h"

#include <algorithm>
#include <numeric>

namespace prof::analysis {

NodeId CallTree::child(NodeId parent, Key key) {
  if (recursion_ == DirectRecursion::one_node && parent != kNone && nodes_[parent].key == key) return parent;
  return nodes_.id({parent, key});
}

std::vector<NodeId> CallTree::add(const Profile& profile, std::span<const Sample> samples,
                                  const KeyOf& key_of, const InterpreterFold& fold) {
  std::vector<Key> keys;
  std::vector<uint32_t> first_key(profile.locations.size(), kNone);
  const auto add_location = [&](NodeId node, LocationId location) {
    const std::vector<SourceFrame>& frames = profile.locations[location].frames;
    const size_t first = first_key[location] = std::min<size_t>(first_key[location], keys.size());
    for (uint32_t depth = 0; depth < frames.size(); ++depth) {
      if (first + depth == keys.size()) keys.push_back(key_of({frames[depth], location, depth}));
      node = child(node, keys[first + depth]);
      while (physical_.size() < size()) physical_.push_back(false);
      if (depth == 0) physical_[node] = true;
    }
    return node;
  };
  // Stacks that are folded share their outer nodes with those that are not, so each kind has a pass.
  const auto add_stacks = [&](bool folded) {
    std::vector<bool> used(profile.stacks.size());
    for (const Sample& sample : samples) {
      if (fold.applies_to(sample.stack) != folded) continue;
      for (StackId stack = sample.stack; stack != kNone && !used[stack]; stack = profile.stacks[stack].parent)
        used[stack] = true;
    }
    std::vector<NodeId> nodes(used.size(), kNone);
    for (StackId stack = 0; stack < used.size(); ++stack) {
      if (!used[stack]) continue;
      const auto [caller, location] = profile.stacks[stack];
      const NodeId node = caller == kNone ? kNone : nodes[caller];
      nodes[stack] = folded && fold.covers(stack) ? node : add_location(node, location);
    }
    return nodes;
  };
  const std::vector<NodeId> folded = fold.is_active() ? add_stacks(true) : std::vector<NodeId>();
  std::vector<NodeId> nodes = add_stacks(false);
  for (StackId stack = 0; stack < folded.size(); ++stack) {
    if (fold.applies_to(stack)) nodes[stack] = folded[stack];
  }
  return nodes;
}

std::vector<Key> CallTree::keys_on(NodeId id) const {
  std::vector<Key> keys;
  for (; id != kNone; id = nodes_[id].parent) keys.push_back(nodes_[id].key);
  std::ranges::reverse(keys);
  return keys;
}

std::vector<uint32_t> CallTree::depths() const {
  std::vector<uint32_t> depths;
  depths.reserve(size());
  for (const Node& node : nodes_.values())
    depths.push_back(node.parent == kNone ? 1 : depths[node.parent] + 1);
  return depths;
}

std::vector<bool> CallTree::outermost_calls() const {
  std::vector<bool> outermost(size());
  std::vector<uint32_t> open_calls;
  const auto enter = [&](NodeId id) {
    open_calls.resize(std::max<size_t>(open_calls.size(), nodes_[id].key + 1));
    outermost[id] = open_calls[nodes_[id].key]++ == 0;
    return true;
  };
  walk(enter, [&](NodeId id) { --open_calls[nodes_[id].key]; });
  return outermost;
}

void CallTree::walk(const std::function<bool(NodeId)>& enter, const std::function<void(NodeId)>& leave,
                    std::span<const int64_t> weights) const {
  std::vector<NodeId> order(size());
  std::iota(order.begin(), order.end(), 0);
  if (!weights.empty())
    std::ranges::stable_sort(order, std::greater(), [&](NodeId id) { return weights[id]; });
  std::vector<NodeId> first_child(size(), kNone);
  std::vector<NodeId> next_sibling(size());
  NodeId next = kNone;
  for (auto id = order.rbegin(); id != order.rend(); ++id) {
    const NodeId parent = nodes_[*id].parent;
    next_sibling[*id] = std::exchange(parent == kNone ? next : first_child[parent], *id);
  }
  for (NodeId open = kNone; next != kNone || open != kNone;) {
    if (next == kNone) {
      leave(open);
      next = next_sibling[open];
      open = nodes_[open].parent;
    } else if (enter(next)) {
      open = std::exchange(next, first_child[next]);
    } else {
      next = next_sibling[next];
    }
  }
}

CostTree::CostTree(const Profile& profile, std::span<const Sample> samples, const KeyOf& key_of,
                   const InterpreterFold& fold)
    : node_of(add(profile, samples, key_of, fold)), self(size()), whole(total_value(samples)) {
  for (const Sample& sample : samples) self[node_of[sample.stack]] += sample.value;
  total = self;
  add_callees(total);
}

std::vector<Cost> CostTree::costs_by_key(size_t key_count) const {
  std::vector<Cost> costs(key_count);
  const std::vector<bool> outermost = outermost_calls();
  for (NodeId id = 0; id < size(); ++id) {
    costs[(*this)[id].key].self += self[id];
    if (outermost[id]) costs[(*this)[id].key].total += total[id];
  }
  return costs;
}

std::map<Key, int64_t> CostTree::callees_of(Key key) const {
  std::map<Key, int64_t> values;
  std::vector<Key> callee_above(size(), kNone);
  for (NodeId id = 0; id < size(); ++id) {
    const Node& node = (*this)[id];
    if (node.key == key || node.parent == kNone) continue;
    callee_above[id] = (*this)[node.parent].key == key ? node.key : callee_above[node.parent];
    if (callee_above[id] != kNone) values[callee_above[id]] += self[id];
  }
  return values;
}

}  // namespace prof::analysis
