// The call paths that hold heap blocks, told apart by their innermost frames.
#pragma once

#include <span>
#include <vector>

#include "collector/analysis/function_index.h"
#include "collector/analysis/heap.h"

namespace prof::analysis {

// A tree of paths from the inside out. A path starts past the frames of the C++ and Rust libraries, since
// their containers only pass a request on. It ends before libc's start of the program or thread.
class HolderPaths {
 public:
  HolderPaths(const Profile& profile, const FunctionIndex& functions, FrameFold fold, uint32_t depth);

  NodeId path_of(StackId stack);
  // That of at most so many of its innermost frames; kNone for 0.
  NodeId shortened(NodeId path, uint32_t depth) const;
  // Innermost first. Frames differ by function and line.
  std::vector<const SourceFrame*> frames(NodeId path) const;

 private:
  const Profile& profile_;
  const FunctionIndex& functions_;
  FrameFold fold_;
  uint32_t depth_;
  std::vector<bool> is_library_;  // these two are by function
  std::vector<bool> is_start_;
  std::vector<NodeId> paths_;  // by stack; kNone until asked for
  Interner<std::pair<Key, uint32_t>> places_;
  std::vector<const SourceFrame*> frames_;  // by place
  CallTree tree_;
  std::vector<uint32_t> depths_;  // by node
};

}  // namespace prof::analysis
