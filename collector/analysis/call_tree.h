#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "collector/analysis/frames.h"
#include "collector/base/interner.h"

namespace prof::analysis {

using NodeId = uint32_t;
using Key = uint32_t;  // what tells the frames of a tree apart, such as their function; counted up from 0

// Stacks with their inline frames spelled out, merged wherever their frames have equal keys. Nothing here
// recurses, because a tree is as deep as the profiled program's stack.
class CallTree {
 public:
  struct Node {
    NodeId parent = kNone;  // lower than the node's own id; kNone for an outermost frame
    Key key = kNone;
    bool operator==(const Node&) const = default;
    friend size_t hash_value(Node node) { return uint64_t{node.parent} << 32U | node.key; }
  };
  using KeyOf = std::function<Key(const Frame&)>;

  enum class Recursion : uint8_t {
    kept,
    direct_folded,  // a a b becomes a b
    folded,         // a b a b c becomes a b c, as in views/page/web/stack_tree.js
  };
  explicit CallTree(Recursion recursion = Recursion::kept) : recursion_(recursion) {}

  // Adds the node if it is new.
  NodeId child(NodeId parent, Key key);
  // Adds the samples' stacks, and returns their nodes by stack. It asks for a frame's key
  // once.
  std::vector<NodeId> add(const Profile& profile, std::span<const Sample> samples, const KeyOf& key_of,
                          const FrameFold& fold = {});

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  size_t size() const { return nodes_.size(); }
  // Whether its frame was inlined in every stack that add() merged.
  bool is_inlined(NodeId id) const { return id >= physical_.size() || !physical_[id]; }

  std::vector<Key> keys_on(NodeId id) const;  // outermost first
  std::vector<uint32_t> depths() const;       // 1 for an outermost frame
  // For each node, whether no caller has its key. A key's total counts these, so recursion counts once.
  std::vector<bool> outermost_calls() const;

  // Turns the nodes' own values into totals.
  template <class Number>
  void add_callees(std::vector<Number>& values) const {
    for (size_t id = values.size(); id-- > 0;) {
      if (nodes_[id].parent != kNone) values[nodes_[id].parent] += values[id];
    }
  }

  // Depth first, and the heaviest child first if there are `weights`. Where enter(id) gives true, the node's
  // descendants and then leave(id) follow.
  void walk(const std::function<bool(NodeId)>& enter, const std::function<void(NodeId)>& leave,
            std::span<const int64_t> weights = {}) const;

 private:
  Recursion recursion_;
  Interner<Node> nodes_;
  std::vector<bool> physical_;
};

struct Cost {
  int64_t self = 0;
  int64_t total = 0;  // with callees
};

// The call tree of some samples, with their values.
struct CostTree : CallTree {
  CostTree(const Profile& profile, std::span<const Sample> samples, const KeyOf& key_of,
           const FrameFold& fold = {}, Recursion recursion = Recursion::kept);

  std::vector<Cost> costs_by_key(size_t key_count) const;

  // Under recursion, a sample counts for the caller of the outermost call (see outermost_calls) and for the
  // callee of the innermost. So callers add up to the function's total, as do callees with its own value.
  // views/page/web/function_times.js follows the same rule.
  std::map<Key, int64_t> callees_of(Key key) const;

  std::vector<NodeId> node_of;  // by stack
  std::vector<int64_t> self;    // by node
  std::vector<int64_t> total;
  int64_t whole = 0;
};

}  // namespace prof::analysis
