#include <catch2/catch.hpp>

#include "collector/analysis/frames.h"
#include "collector/profile/reader.h"
#include "collector/profile/writer.h"
#include "tests/support/files.h"

namespace prof {
namespace {

// main calls a, b and an unknown one of the two, which share their code. The debug information is a's: it
// says that a call to `x` is inlined there, and that this calls a_leaf, which is folded with b_leaf.
Profile profile_with_folds() {
  Profile profile{
      .summary = {.finished = true},
      .modules = {{"/bin/app"}},
      .functions = {{.name = "main", .module = 0},
                    {.name = "a or b [folded]", .module = 0, .folded = {{"_a", "a"}, {"_b", "b"}}},
                    {.name = "x", .module = 0},
                    {.name = "leaves [folded]",
                     .module = 0,
                     .folded = {{"_bl", "b_leaf"}, {"_al", "a_leaf"}}}},
      .locations = {{0, 1, {{0}}, "_a"},
                    {0, 2, {{0}}, "_b"},
                    {0, 3, {{0}}, "another"},
                    {0, 4, {{1}, {2}}, "_al"},
                    {0, 5, {{3}}}},
      .processes = {{}},
      .threads = {{0}}};
  for (LocationId call = 0; call < 3; ++call) {
    const auto root = static_cast<StackId>(profile.stacks.size());
    profile.stacks.insert(profile.stacks.end(), {{kNone, call}, {root, 3}, {root + 1, 4}});
    profile.samples.push_back({.value = 1000, .thread = 0, .stack = root + 2});
  }
  return profile;
}

std::vector<std::string> stacks_leaf_first(const Profile& profile) {
  std::vector<std::string> stacks;
  for (const Sample& sample : profile.samples) {
    std::string& text = stacks.emplace_back();
    for (const SourceFrame* frame : analysis::frames_of(profile, sample.stack))
      text += profile.functions[frame->function].name + ";";
  }
  return stacks;
}

}  // namespace

TEST_CASE("what is known of one folded function is not said of another") {
  const test::TempFolder folder;
  write_profile(profile_with_folds(), folder / "first.prof");
  const Profile profile = read_profile(folder / "first.prof");
  CHECK(stacks_leaf_first(profile) == std::vector<std::string>{"a_leaf;x;a;main;", "leaves [folded];b;main;",
                                                               "leaves [folded];a or b [folded];main;"});
  write_profile(profile, folder / "second.prof");
  CHECK(read_profile(folder / "second.prof") == profile);
}

}  // namespace prof
