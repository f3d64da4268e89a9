#include "collector/analysis/call_tree.h"

#include <algorithm>
#include <numeric>

namespace prof::analysis {

NodeId CallTree::child(NodeId parent, Key key) {
  constexpr size_t kLongestCycle = 256;  // bounds the cost of a deep stack without recursion
  size_t reach = recursion_ == Recursion::folded ? kLongestCycle : recursion_ == Recursion::kept ? 0 : 1;
  for (NodeId caller = parent; caller != kNone && reach-- > 0; caller = nodes_[caller].parent) {
    if (nodes_[caller].key == key) return caller;
  }
  return nodes_.id({parent, key});
}

std::vector<NodeId> CallTree::add(const Profile& profile, std::span<const Sample> samples,
                                  const KeyOf& key_of, const FrameFold& fold) {
  std::vector<Key> keys;  // kNone until asked for
  std::vector<uint32_t> first_key(profile.locations.size(), kNone);
  const auto add_frames = [&](NodeId node, StackId stack, FrameFold::Rule rule) {
    const LocationId location = profile.stacks[stack].location;
    const std::vector<SourceFrame>& frames = profile.locations[location].frames;
    const size_t first = first_key[location] = std::min<size_t>(first_key[location], keys.size());
    if (first == keys.size()) keys.resize(first + frames.size(), kNone);
    for (uint32_t depth = 0; depth < frames.size(); ++depth) {
      if (!fold.shows(rule, stack, depth)) continue;
      Key& key = keys[first + depth];
      if (key == kNone) key = key_of({frames[depth], location, depth});
      node = child(node, key);
      while (physical_.size() < size()) physical_.push_back(false);
      if (depth == 0) physical_[node] = true;
    }
    return node;
  };
  // Stacks that follow different rules share their outer nodes, so each rule has a pass.
  std::vector<NodeId> node_of;
  for (const FrameFold::Rule rule : fold.rules()) {
    std::vector<bool> used(profile.stacks.size());
    for (const Sample& sample : samples) {
      if (fold.rule_of(sample.stack) != rule) continue;
      for (StackId stack = sample.stack; stack != kNone && !used[stack]; stack = profile.stacks[stack].parent)
        used[stack] = true;
    }
    std::vector<NodeId> nodes(used.size(), kNone);
    for (StackId stack = 0; stack < used.size(); ++stack) {
      const StackId caller = profile.stacks[stack].parent;
      if (used[stack]) nodes[stack] = add_frames(caller == kNone ? kNone : nodes[caller], stack, rule);
    }
    for (StackId stack = 0; stack < node_of.size(); ++stack) {
      if (fold.rule_of(stack) > rule) nodes[stack] = node_of[stack];
    }
    node_of = std::move(nodes);
  }
  return node_of;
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
                   const FrameFold& fold, Recursion recursion)
    : CallTree(recursion),
      node_of(add(profile, samples, key_of, fold)),
      self(size()),
      whole(total_value(samples)) {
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
