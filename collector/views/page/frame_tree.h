#pragma once

#include <boost/container_hash/hash.hpp>

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "collector/profile/profile.h"

namespace prof {

// The sampled stacks as the page needs them: a node for each source frame, inline ones included, with
// addresses that share a line merged, and nothing that no sample uses.
struct FrameTree {
  struct NamedFunction {
    std::string name;
    ModuleId module = kNone;
    bool operator==(const NamedFunction&) const = default;
    friend size_t hash_value(const NamedFunction& f) { return boost::hash_value(f.name); }
  };

  struct Frame {
    uint32_t function = kNone;
    bool inlined = false;
    uint32_t file = kNone;  // kNone without a line
    uint32_t line = 0;
    bool operator==(const Frame&) const = default;
    friend size_t hash_value(const Frame& f) { return size_t{f.function} << 32 | f.line; }
  };

  struct Node {
    uint32_t parent = kNone;
    uint32_t frame = kNone;
  };

  std::vector<NamedFunction> functions;
  std::vector<std::string> files;
  std::vector<Frame> frames;
  std::vector<Node> nodes;  // depth first, from a root that has no frame
  std::vector<uint32_t> node_of_stack;
};

// Throws Error if the tree would be too large for a browser.
FrameTree build_frame_tree(const Profile& profile, bool signatures);

}  // namespace prof
