#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "collector/profile/profile.h"

namespace prof {

struct Times {
  int64_t self_ns = 0;
  int64_t total_ns = 0;  // with callees
};

// The samples' stacks, inline frames included, merged wherever their frames have equal keys.
class StackTree {
 public:
  using NodeId = uint32_t;
  using Key = uint32_t;  // counted up from 0
  using KeyOf = std::function<Key(const SourceFrame&)>;

  // Stands above the outermost frames, and has no key.
  static constexpr NodeId kRoot = 0;

  struct Node : Times {
    Key key = kNone;
    NodeId parent = kNone;  // lower than the node's own id
    uint32_t depth = 0;
    NodeId first_child = kNone;  // children are linked from the heaviest down
    NodeId next_sibling = kNone;
    bool inlined = true;  // in every stack that was merged
  };

  StackTree(const Profile& profile, std::span<const Sample> samples, const KeyOf& key_of);

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  size_t size() const { return nodes_.size(); }
  int64_t total_ns() const { return nodes_[kRoot].total_ns; }

  // For the stack of one of the samples.
  NodeId node_of(StackId stack) const { return stack_nodes_[stack]; }

  // Goes depth first through all but the root. Where enter(id) gives true, the node's descendants and
  // then leave(id) follow.
  template <class Enter, class Leave>
  void walk(Enter enter, Leave leave) const {
    NodeId parent = kRoot;
    NodeId next = nodes_[kRoot].first_child;
    while (next != kNone || parent != kRoot) {
      if (next == kNone) {
        leave(parent);
        next = nodes_[parent].next_sibling;
        parent = nodes_[parent].parent;
      } else if (enter(next)) {
        parent = next;
        next = nodes_[next].first_child;
      } else {
        next = nodes_[next].next_sibling;
      }
    }
  }

  // By key. A sample counts once in a total, however often the key recurs in its stack.
  std::vector<Times> times_by_key(size_t key_count) const;

 private:
  void link_children();

  std::vector<Node> nodes_;
  std::vector<NodeId> stack_nodes_;
};

}  // namespace prof
