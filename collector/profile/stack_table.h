#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "collector/profile/profile.h"

namespace prof {

// Numbers distinct stack nodes from 0. It is all that grows with a recording, so it takes 16 to 32 bytes a
// node.
class StackTable {
 public:
  struct Entry {
    StackId id;
    bool is_new;
  };

  Entry intern(StackNode node) {
    if (2 * nodes_.size() >= buckets_.size()) grow();
    StackId& id = bucket_for(node);
    if (id != kNone) return {id, false};
    id = static_cast<StackId>(nodes_.size());
    nodes_.push_back(node);
    return {id, true};
  }

  StackNode node(StackId id) const { return nodes_[id]; }

 private:
  StackId& bucket_for(StackNode node) {
    const uint64_t hash = (uint64_t{node.parent} << 32 | node.location) * 0x9e3779b97f4a7c15U;
    for (size_t index = hash >> (64 - bucket_bits_);; index = (index + 1) & (buckets_.size() - 1)) {
      StackId& id = buckets_[index];
      if (id == kNone || (nodes_[id].parent == node.parent && nodes_[id].location == node.location))
        return id;
    }
  }

  void grow() {
    buckets_.assign(size_t{1} << ++bucket_bits_, kNone);
    for (StackId id = 0; id < nodes_.size(); ++id) bucket_for(nodes_[id]) = id;
  }

  std::vector<StackNode> nodes_;
  std::vector<StackId> buckets_;
  unsigned bucket_bits_ = 9;
};

}  // namespace prof
