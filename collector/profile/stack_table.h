#pragma once

#include <vector>

#include "collector/base/interner.h"
#include "collector/profile/profile.h"

namespace prof::inline profile {

// Numbers distinct stack nodes from 0, in the order they are first seen. The nodes of a new stack get
// consecutive numbers, so most follow their parent: those take four bytes, and are found without hashing.
class StackTable {
 public:
  struct Entry {
    StackId id;
    bool is_new;
  };

  // The parent is kNone or in the table.
  [[gnu::always_inline]] Entry intern(StackNode node) {
    const StackId after_parent = node.parent + 1;  // 0 for kNone
    if (node.location < kBranch) {
      if (after_parent == steps_.size()) {
        steps_.push_back(node.location);
        return {after_parent, true};
      }
      if (after_parent < steps_.size() && steps_[after_parent] == node.location) return {after_parent, false};
    }
    return intern_branch(node);
  }

  StackId id(StackNode node) { return intern(node).id; }
  StackNode operator[](StackId id) const {
    return steps_[id] < kBranch ? StackNode{id - 1, steps_[id]} : branches_[steps_[id] - kBranch].node;
  }
  size_t size() const { return steps_.size(); }
  std::vector<StackNode> values(StackId first = 0) const {
    std::vector<StackNode> nodes(size() - first);
    for (StackNode& node : nodes) node = (*this)[first++];
    return nodes;
  }

 private:
  static constexpr uint32_t kBranch = 1U << 31U;

  // A node that does not follow its parent.
  struct Branch {
    StackNode node;
    StackId id = kNone;

    bool operator==(const Branch& other) const { return node == other.node; }
    friend size_t hash_value(const Branch& branch) {
      return uint64_t{branch.node.parent} << 32U | branch.node.location;
    }
  };

  [[gnu::noinline]] Entry intern_branch(StackNode node) {
    const auto [index, is_new] = branches_.intern({node, static_cast<StackId>(steps_.size())});
    if (is_new) steps_.push_back(kBranch + index);
    return {branches_[index].id, is_new};
  }

  // By id: the location of a node that follows its parent, or else kBranch plus the branch's index.
  std::vector<uint32_t> steps_;
  Interner<Branch> branches_;
};

}  // namespace prof::inline profile
