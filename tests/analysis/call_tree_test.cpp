#include "collector/analysis/call_tree.h"

#include <catch2/catch.hpp>

#include "tests/profile/profile_builder.h"

namespace prof {

using namespace analysis;

namespace {

constexpr int64_t kTreeMs = 1'000'000;

Key function_key(const Frame& frame) { return frame.source.function; }

}  // namespace

TEST_CASE("under mutual recursion, totals, callers and callees count a sample once") {
  const Profile profile = profile_from_folded("main;a;b;a;leaf 5\nmain;a;b 3\nmain;b;a 2");
  enum : Key { kMain, kA, kB, kLeaf };
  const CostTree tree(profile, profile.samples, function_key);
  const Cost cost = tree.costs_by_key(4)[kA];
  CHECK(cost.total == 10 * kTreeMs);
  CHECK(cost.self == 2 * kTreeMs);
  CHECK(tree.callees_of(kA) == std::map<Key, int64_t>{{kB, 3 * kTreeMs}, {kLeaf, 5 * kTreeMs}});
  std::map<Key, int64_t> callers;
  const std::vector<bool> outermost = tree.outermost_calls();
  for (NodeId id = 0; id < tree.size(); ++id) {
    if (tree[id].key == kA && outermost[id]) callers[tree[tree[id].parent].key] += tree.total[id];
  }
  CHECK(callers == std::map<Key, int64_t>{{kMain, 8 * kTreeMs}, {kB, 2 * kTreeMs}});
}

TEST_CASE("a walk takes the heaviest child first, and skips what it is told to") {
  const Profile profile = profile_from_folded("a;b;x 1\na;+c 2\nd;e 9");
  const CostTree tree(profile, profile.samples, function_key);
  std::string text;
  const auto enter = [&](NodeId id) {
    const std::string& name = profile.functions[tree[id].key].name;
    text += (tree.is_inlined(id) ? "+" : "") + name;
    return name != "b";
  };
  tree.walk(
      enter, [&](NodeId) { text += ")"; }, tree.total);
  CHECK(text == "de))a+c)b)");
}

TEST_CASE("direct recursion can be one node") {
  const Profile profile = profile_from_folded("a;a;a;b;a 1");
  CallTree tree(CallTree::Recursion::direct_folded);
  const std::vector<NodeId> nodes = tree.add(profile, profile.samples, function_key);
  CHECK(tree.keys_on(nodes[profile.samples[0].stack]) == std::vector<Key>{0, 1, 0});
}

}  // namespace prof
