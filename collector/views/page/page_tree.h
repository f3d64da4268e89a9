#pragma once

#include <string_view>
#include <vector>

#include "collector/analysis/function_index.h"
#include "collector/analysis/own_code.h"
#include "collector/views/export.h"

namespace prof::views {

// The sampled stacks as the page needs them: addresses that share a line are merged, and the tables hold only
// what a sample uses.
struct PageTree {
  // Throws Error if the tree would be too large for a browser.
  PageTree(const Profile& profile, const ExportOptions& options, const analysis::InterpreterFold& fold);

  struct Place {
    uint32_t function = kNone;  // in `used_functions`
    bool inlined = false;
    bool own = false;
    uint32_t file = kNone;  // kNone without a line
    uint32_t line = 0;
    bool operator==(const Place&) const = default;
    friend size_t hash_value(const Place& place) { return uint64_t{place.function} << 32U | place.line; }
  };

  analysis::FunctionIndex functions;  // with short names, and a template's instances apart
  Interner<analysis::Key> used_functions;
  Interner<std::string_view> files;
  Interner<Place> places;
  // Keyed by place, in depth-first order from a root that has no key.
  struct Paths {
    std::vector<analysis::CallTree::Node> nodes = std::vector<analysis::CallTree::Node>(1);
    std::vector<analysis::NodeId> node_of;  // by stack
  };
  Paths whole;
  Paths folded;                                // only a root, unless the fold is active
  std::vector<analysis::NodeId> folded_nodes;  // where the samples of each whole node go

 private:
  Paths add_paths(const Profile& profile, const analysis::OwnCode& own,
                  const analysis::InterpreterFold& fold);
};

}  // namespace prof::views
