#include <catch2/catch.hpp>

#include "collector/gate/comparison.h"
#include "collector/gate/run_set.h"
#include "tests/profile/profile_builder.h"

namespace prof::test {

using namespace gate;

namespace {

Comparison diff_of(const Profile& base, const Profile& changed) {
  RunSet runs;
  runs.add(kBase, base, {base.samples}, TotalFrom::kernel);
  runs.add(kNew, changed, {changed.samples}, TotalFrom::kernel);
  return compare_runs(runs.matched(), Design::of_files());
}

Comparison diff_of(const std::string& base, const std::string& changed) {
  return diff_of(profile_from_folded(base), profile_from_folded(changed));
}

// Functions whose own time changed, and new or vanished ones that count as a change.
std::string changes_in(const Comparison& comparison) {
  std::string text;
  for (const FunctionChange& row : comparison.functions) {
    const Trend trend = row.function.on_both_sides() ? row.self.trend : row.total.trend;
    if (trend != Trend::within_noise) text += (trend == Trend::grew ? "+" : "-") + row.function.name;
  }
  return text;
}

std::string first_blamed(const Comparison& comparison) {
  return comparison.evidence.culprits.empty() ? "" : comparison.evidence.culprits.front().function.name;
}

Profile built_as(const std::string& build_id, const std::string& folded) {
  Profile profile = profile_from_folded(folded);
  for (Module& module : profile.modules) module.build_id = build_id;
  return profile;
}

}  // namespace

TEST_CASE("names that look like a compiler's clones are compared as they are") {
  CHECK(changes_in(diff_of("main;main.part 1000\nmain;main.cold 1000\nmain;Object.clone 4000",
                           "main;main.part 1000\nmain;main.cold 2000\nmain;Object.clone 4000")) ==
        "+main.cold");
}

TEST_CASE("static functions of one name stay apart, and a function that moves stays one") {
  const auto in_files = [](const std::string& folded, const std::vector<std::string>& files) {
    Profile profile = profile_from_folded(folded);
    for (size_t i = 0; i < files.size(); ++i) {
      profile.functions[i].name = i == 0 ? "solve" : "helper";
      profile.functions[i].file = files[i];
      profile.functions[i].line = 1;
    }
    return profile;
  };
  const Comparison comparison =
      diff_of(in_files("s 6000\na 1000\nb 1000", {"/old/s.c", "/old/a/util.c", "/old/b/util.c"}),
              in_files("s 6000\na 1000\nb 2000", {"/new/moved.c", "/new/a/util.c", "/new/b/util.c"}));
  REQUIRE(comparison.functions.size() == 3);
  CHECK(changes_in(comparison) == "+helper");
  CHECK(comparison.functions[0].function.label() == "helper (b/util.c)");
  CHECK(comparison.functions[0].self.amount[kBase] == Approx(1));
}

TEST_CASE("builds that differ only in splitting, inlining and names show no change") {
  const std::string base = "main;parse;hash 600\nmain;parse 400\nmain;solve 3000";
  const std::string changed = GENERATE("main;parse;parse;hash 600\nmain;parse;parse 400\n",
                                       "main;+parse;+hash 600\nmain;+parse 400\n",
                                       "main;parse 1000\n",  // inlined, without debug information
                                       "main;parse;digest 600\nmain;parse 400\n");
  CAPTURE(changed);
  for (const Comparison& comparison :
       {diff_of(base, changed + "main;solve 3000"), diff_of(changed + "main;solve 3000", base)}) {
    CHECK(changes_in(comparison).empty());
    CHECK(first_blamed(comparison).empty());
    for (const PathChange& path : comparison.paths) CHECK(path.total.trend == Trend::within_noise);
  }
}

TEST_CASE("time that inlining moves to a caller is not blamed") {
  const Comparison comparison =
      diff_of("main;parse;hash 2000\nmain;parse 100\nmain;solve;hash 500\nmain;solve 6000\nmain;render 1000",
              "main;parse 2100\nmain;solve;hash 500\nmain;solve 6000\nmain;render 1600");
  REQUIRE(comparison.evidence.culprits.size() == 1);
  CHECK(first_blamed(comparison) == "render");
}

TEST_CASE("a new function is blamed by its own name") {
  const Comparison comparison = diff_of("main;parse 1000\nmain;solve 3000",
                                        "main;parse 1000\nmain;parse;validate 800\nmain;solve 3000");
  REQUIRE(first_blamed(comparison) == "validate");
  CHECK(comparison.evidence.culprits[0].path == std::vector<std::string>{"main", "parse", "validate"});
  CHECK(comparison.evidence.culprits[0].time.change.estimate == Approx(0.2));
  CHECK(changes_in(comparison) == "+parse+validate");
}

TEST_CASE("a caller that uses a shared function more is blamed, and recursion counts once") {
  const Comparison comparison = diff_of("main;a;b;a;copy 1000\nmain;c;copy 4000\nmain;b 500",
                                        "main;a;b;a;copy 2000\nmain;c;copy 4000\nmain;b 500");
  REQUIRE(first_blamed(comparison) == "a");
  CHECK(comparison.evidence.culprits[0].time.amount[kNew] == Approx(2));
}

TEST_CASE("a run on a slower machine moves no function") {
  const Comparison comparison =
      diff_of("main;parse 1000\nmain;solve 3000", "main;parse 1100\nmain;solve 3300");
  CHECK(changes_in(comparison).empty());
  CHECK(comparison.evidence.total.estimate == Approx(0.1));
}

TEST_CASE("a large function that got faster leaves the small ones unchanged") {
  CHECK(changes_in(diff_of("main;parse 1000\nmain;solve 4000", "main;parse 1000\nmain;solve 2000")) ==
        "-solve");
}

TEST_CASE("unnamed code is matched by offset only within one build") {
  const Profile base = built_as("aa", "main;app+0x10 1000\nmain;app+0x20 1000\nmain;solve 4000");
  const Comparison rebuilt =
      diff_of(base, built_as("bb", "main;app+0x20 100\nmain;app+0x30 1900\nmain;solve 4000"));
  CHECK(changes_in(rebuilt).empty());
  const Comparison slower = diff_of(base, built_as("bb", "main;new+0x18 3500\nmain;solve 4000"));
  CHECK(changes_in(slower) == "+[unnamed code in the program]");
  const Comparison renamed =
      diff_of(base, built_as("aa", "main;new+0x10 1000\nmain;new+0x20 2000\nmain;solve 4000"));
  CHECK(changes_in(renamed) == "+app+0x20");

  CHECK(changes_in(diff_of(built_as("aa", "main;z+0x10@libz.so.1.2 1000\nmain;solve 4000"),
                           built_as("bb", "main;z+0x20@libz.so 2000\nmain;solve 4000"))) ==
        "+[unnamed code in libz.so]");
}

TEST_CASE("empty profiles and very deep stacks are compared") {
  CHECK(diff_of(Profile{}, Profile{}).functions.empty());
  CHECK(changes_in(diff_of(Profile{}, profile_from_folded("main 1000"))) == "+main");

  std::vector<std::string> names(60000, "even");
  for (size_t i = 1; i < names.size(); i += 2) names[i] = "odd";
  const Comparison deep = diff_of(ProfileBuilder().stack(names, 1000).folded("main 4000").build(),
                                  ProfileBuilder().stack(names, 2000).folded("main 4000").build());
  CHECK(changes_in(deep) == "+odd");
}

}  // namespace prof::test
