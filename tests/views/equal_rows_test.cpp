// A file of several generations holds equal rows under different ids.
#include <catch2/catch.hpp>

#include "tests/profile/profile_builder.h"
#include "tests/views/saved_profile.h"

namespace prof::test {
namespace {

// With folded code, static namesakes, generated code, an unnamed function, waits and labels.
Profile varied_profile(int slow_ms) {
  Profile profile =
      ProfileBuilder()
          .labels({{"test", "a"}})
          .folded("main:1;shared 130\nmain:2;shared 70\nmain:3;work:7;+step:9 300\nmain:4;one 50")
          .labels({{"test", "b"}})
          .folded("main:5;two 40\nmain:6;js 30\nmain:7;libx.so+0x10@libx.so 210")
          .folded("main:8;mutex_lock;[waiting: futex] 90\nmain:9;mutex_lock;[waiting: futex] 60")
          .stack({"main", "slow"}, slow_ms)
          .build();
  for (Function& function : profile.functions) {
    if (function.name == "shared") function.folded = {{"_a", "left"}, {"_b", "right"}};
    if (function.name == "js") function.kind = FrameKind::generated;
    if (function.name != "one" && function.name != "two") continue;
    function.file = function.unit = function.name + ".c";
    function.name = "helper";
  }
  for (Location& location : profile.locations) {
    if (location.frames[0].line <= 2) location.callee = location.frames[0].line == 1 ? "_a" : "_b";
  }
  return profile;
}

std::string outputs_of(const Profile& base, const Profile& changed) {
  const TempFolder folder;
  write_profile(base, folder / "base.prof");
  write_profile(changed, folder / "new.prof");
  const std::string script = R"(set -e
    "$0" report new.prof --metric wall -n0 --group-by label:test --tree --callers '*' --source work --locks
    "$0" report new.prof -n0 --signatures --function helper --label test=b
    "$0" info new.prof; "$0" info new.prof --json
    "$0" export new.prof --metric wall; "$0" export new.prof -f svg; "$0" export new.prof -f speedscope
    "$0" diff base.prof new.prof --per-label test --format json
    "$0" check new.prof --per-label test --max-share 'helper=50%' --max-share 'left=50%' --max-label-time test=a=1h
    "$0" merge new.prof -o merged.prof; "$0" export merged.prof)";
  return output_of({.arguments = {"sh", "-c", script, prof_path()}, .directory = folder.path()});
}

}  // namespace

TEST_CASE("equal rows under different ids change no answer") {
  const std::string expected = outputs_of(varied_profile(100), varied_profile(400));
  CHECK_THAT(expected, Catch::Contains("main;left 130000") && Catch::Contains("app (two.c)"));
  CHECK(outputs_of(varied_profile(100), with_rows_twice(varied_profile(400))) == expected);
  CHECK(outputs_of(with_rows_twice(varied_profile(100)), varied_profile(400)) == expected);
}

}  // namespace prof::test
