#include "collector/views/page/page_tree.h"

#include "collector/base/error.h"
#include "collector/base/units.h"

namespace prof::views {

PageTree::PageTree(const Profile& profile, bool signatures) : functions(profile, signatures) {
  // The page keeps about 70 bytes for each node, and browsers give a tab a few gigabytes at best.
  constexpr size_t kMostNodes = 20'000'000;

  analysis::CallTree tree;
  node_of = tree.add(profile, profile.samples, [&](const analysis::Frame& frame) {
    const auto& [function, file, line] = frame.source;
    const bool has_line = line != 0 && !file.empty();
    return places.id({used_functions.id(functions.key(function)),
                      analysis::frame_kind(profile, frame) == FrameKind::inlined,
                      has_line ? files.id(file) : kNone, has_line ? line : 0});
  });
  if (tree.size() > kMostNodes) {
    throw Error("a page holds at most " + format_count(kMostNodes) +
                " distinct call paths; choose fewer with --process, --thread, --from or --to");
  }
  std::vector<analysis::NodeId> positions(tree.size());
  const auto enter = [&](analysis::NodeId id) {
    positions[id] = static_cast<analysis::NodeId>(nodes.size());
    nodes.push_back({tree[id].parent == kNone ? 0 : positions[tree[id].parent], tree[id].key});
    return true;
  };
  tree.walk(enter, [](analysis::NodeId) {});
  for (analysis::NodeId& node : node_of) node = node == kNone ? 0 : positions[node];
}

}  // namespace prof::views
