#include "collector/views/page/page_tree.h"

#include "collector/base/error.h"
#include "collector/base/units.h"

namespace prof::views {

PageTree::PageTree(const Profile& profile, const ExportOptions& options,
                   const analysis::InterpreterFold& fold)
    : functions(profile, options.signatures) {
  functions.shorten_names();
  const analysis::OwnCode own(profile, options.selection);
  whole = add_paths(profile, own, {});
  if (!fold.is_active()) return;
  folded = add_paths(profile, own, fold);
  folded_nodes.resize(whole.nodes.size());
  for (const Sample& sample : profile.samples)
    folded_nodes[whole.node_of[sample.stack]] = folded.node_of[sample.stack];
}

PageTree::Paths PageTree::add_paths(const Profile& profile, const analysis::OwnCode& own,
                                    const analysis::InterpreterFold& fold) {
  // The page keeps about 70 bytes for each node, and browsers give a tab a few gigabytes at best.
  constexpr size_t kMostNodes = 20'000'000;

  const auto place_of = [&](const analysis::Frame& frame) {
    const auto& [function, file, line] = frame.source;
    const bool has_line = line != 0 && !file.empty();
    return places.id({used_functions.id(functions.key(function)),
                      analysis::frame_kind(profile, frame) == FrameKind::inlined, own.holds(frame),
                      has_line ? files.id(file) : kNone, has_line ? line : 0});
  };
  analysis::CallTree tree;
  Paths paths{.node_of = tree.add(profile, profile.samples, place_of, fold)};
  if (tree.size() > kMostNodes) {
    throw Error("a page holds at most " + format_count(kMostNodes) +
                " distinct call paths; choose fewer with --process, --thread, --from or --to");
  }
  std::vector<analysis::NodeId> positions(tree.size());
  const auto enter = [&](analysis::NodeId id) {
    positions[id] = static_cast<analysis::NodeId>(paths.nodes.size());
    paths.nodes.push_back({tree[id].parent == kNone ? 0 : positions[tree[id].parent], tree[id].key});
    return true;
  };
  tree.walk(enter, [](analysis::NodeId) {});
  for (analysis::NodeId& node : paths.node_of) node = node == kNone ? 0 : positions[node];
  return paths;
}

}  // namespace prof::views
