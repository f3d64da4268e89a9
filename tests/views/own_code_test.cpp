#include <catch2/catch.hpp>

#include "collector/base/text.h"
#include "collector/views/summary.h"
#include "tests/profile/profile_builder.h"
#include "tests/support/strings.h"
#include "tests/views/saved_profile.h"

namespace prof {
namespace {

using Catch::Contains;

// Most of its time is in the C library, which calls back into the program.
Profile library_heavy_profile() {
  return profile_from_folded(R"(
      _start;__libc_start_main@libc.so.6;main:3;order:10;qsort@libc.so.6;merge@libc.so.6 50
      _start;__libc_start_main@libc.so.6;main:3;order:10;qsort@libc.so.6;compare:20;+key:25 10
      _start;__libc_start_main@libc.so.6;main:4;malloc@libc.so.6 30
      _start;__libc_start_main@libc.so.6;main:5 5
      _dl_start@ld-linux-x86-64.so.2 5)");
}

std::string instance_of(std::string_view type) {
  return fmt::format("std::_Rb_tree<{0}, std::pair<{0} const, int>, std::less<{0}> >::find", type);
}

Profile template_profile() {
  ProfileBuilder builder;
  for (const char* type : {"Row", "Cell", "Page"}) builder.stack({"main", instance_of(type)}, 10);
  return builder.stack({"main", "draw"}, 20).build();
}

}  // namespace

TEST_CASE("own code takes the time of the libraries that it calls, by line") {
  const test::SavedProfile saved(library_heavy_profile());
  CHECK_THAT(saved.output("report"), Contains("hint: 80.0% of the time is in library code: --own-code"));
  CHECK_THAT(saved.output("report", {"--own-code"}),
             Contains("5.0% has no known line of yours") && Contains(R"(
Share     Time  Your line           Mostly in
50.0%  50.0 ms  app.c:10  in order  qsort
30.0%  30.0 ms  app.c:4   in main   malloc
10.0%  10.0 ms  app.c:25  in key
 5.0%   5.0 ms  app.c:5   in main

 Self     Time  Total     Time  Function   Module
50.0%  50.0 ms  60.0%  60.0 ms  order      app
35.0%  35.0 ms  95.0%  95.0 ms  main       app
10.0%  10.0 ms  10.0%  10.0 ms  key        app
 5.0%   5.0 ms   5.0%   5.0 ms  _dl_start  ld-linux-x86-64.so.2
)"));
  CHECK(saved.output("export", {"--own-code"}) ==
        "main 35000\nmain;order 50000\nmain;order;compare;key 10000\n_dl_start 5000\n");
}

TEST_CASE("a library's function can be asked for beside own code") {
  const test::SavedProfile saved(library_heavy_profile());
  CHECK_THAT(saved.output("report", {"--own-code", "--callers", "merge"}),
             Contains("merge                       libc.so.6\n50.0%  50.0 ms  order ") && !Contains("qsort"));
  CHECK_THAT(saved.output("report", {"--own-code", "--function", "malloc"}),
             Contains("100.0%  30.0 ms  app.c:4"));
  CHECK_THAT(saved.output("report", {"--library", "app"}), Contains("No sampled code counts as your own"));
}

TEST_CASE("a wait counts for the nearest own line, but not as library code") {
  const test::SavedProfile saved(profile_from_folded("main:3;read@libc.so.6;[waiting: read] 9\nmain:4 1"));
  CHECK_THAT(saved.output("report", {"--metric", "wall"}), !Contains("library code"));
  CHECK_THAT(saved.output("report", {"--metric", "wall", "--own-code"}),
             Contains("and 90.0% in waits") && Contains("90.0%  9.0 ms  app.c:3"));
}

TEST_CASE("own code is not charged across frames that are unknown") {
  Profile profile = profile_from_folded("main:3;[gap];memcpy@libc.so.6 10\nmain:4 10");
  *std::ranges::find(profile.functions, "[gap]", &Function::name) = marker_function(Marker::gap);
  const test::SavedProfile saved(profile);
  CHECK(saved.output("export", {"--own-code"}) == "main 10000\nmain;[gap] 10000\n");
}

TEST_CASE("the summary leads with own lines only if libraries dominate, and has no row for _start") {
  const std::string summary = views::summary_text(library_heavy_profile(), "app.prof", {});
  CHECK(summary.find("app.c:10") < summary.find("Self"));
  CHECK_THAT(summary, Contains("More: prof report app.prof --own-code, or prof view app.prof"));
  const std::string plain =
      views::summary_text(profile_from_folded("_start;__libc_start_main@libc.so.6;main:5 5"), "app.prof", {});
  CHECK_THAT(plain, Contains("main") && !Contains("_start") && !Contains("Your line"));
}

TEST_CASE("the summary of a build names its heaviest command") {
  ProfileBuilder builder;
  for (const char* program : {"make", "sh", "as", "ld"}) builder.thread("main", program).folded("main 1");
  const Profile profile = builder.thread("main", "cc1").folded("main;malloc@libc.so.6 96").build();
  CHECK_THAT(views::summary_text(profile, "app.prof", {}),
             Contains("Heaviest: cc1, 96.0 ms (96.0%)") && Contains("prof report app.prof --commands"));
}

TEST_CASE("the tree folds recursion and hides inlined frames") {
  const test::SavedProfile saved(profile_from_folded("main;a;b;a;b;+c 6\nmain;a;b;a 4"));
  CHECK_THAT(saved.output("report", {"--fold-recursion", "--hide-inlined"}), Contains(R"(
100.0%  10.0 ms         main       app
100.0%  10.0 ms  40.0%  a          app
 60.0%   6.0 ms  60.0%  b          app
An only)"));
}

TEST_CASE("reports shorten names and can sum a template's instances, and exports keep them whole") {
  const test::SavedProfile saved(template_profile());
  CHECK_THAT(saved.output("report"),
             Contains("std::_Rb_tree<Row, …>::find") && Contains("std::_Rb_tree<Cell, …>::find") &&
                 Contains("the 3 instances of std::_Rb_tree<…>::find have 60.0% together"));
  CHECK_THAT(saved.output("report", {"--merge-templates"}),
             Contains("60.0%  30.0 ms   60.0%  30.0 ms  std::_Rb_tree<…>::find") && !Contains("instances"));
  CHECK_THAT(saved.output("report", {"--full-names"}), Contains(instance_of("Row")));
  CHECK_THAT(saved.output("export"), Contains(instance_of("Row")));
  CHECK_THAT(saved.output("diff", {saved.path}), Contains("<Row, …>") && !Contains(instance_of("Row")));
  CHECK_THAT(saved.output("diff", {saved.path, "--full-names"}), Contains(instance_of("Row")));
  CHECK_THAT(saved.output("diff", {saved.path, "--format", "json"}), Contains("std::less"));
}

TEST_CASE("a function can be named as a report shows it, or as people write it") {
  const test::SavedProfile saved(template_profile());
  const auto [pattern, selected] = GENERATE(table<std::string, std::string>({
      {"std::_Rb_tree<Row, …>::find", "10.0 ms"},
      {"std::_Rb_tree<Row, ...>::find", "10.0 ms"},
      {"…_Rb_tree<Row, …>::find", "10.0 ms"},
      {"std::_Rb_tree<…>::find", "30.0 ms"},
      {"std::_Rb_tree::find", "30.0 ms"},
      {"_Rb_tree::find", "30.0 ms"},
  }));
  CHECK_THAT(saved.output("report", {"--function", pattern}),
             Contains("Shares are of the selected " + selected));
}

TEST_CASE("a mistyped function, process or option gets a suggestion") {
  const test::SavedProfile saved(template_profile());
  CHECK_THROWS_WITH(saved.output("report", {"--callers", "darw"}), Contains("did you mean 'draw'?"));
  CHECK_THAT(saved.output("report", {"--function", "mian"}),
             Contains("no function matches 'mian'; did you mean 'main'?"));
  CHECK_THAT(saved.output("report", {"--process", "apq"}),
             Contains("no process matches 'apq'; did you mean 'app'?"));
  CHECK_THROWS_WITH(saved.output("report", {"--owncode"}), Contains("did you mean '--own-code'?"));
}

TEST_CASE("no line of a report is over 160 columns, in a pipe too") {
  const std::string word(300, 'w');
  ProfileBuilder builder;
  std::vector<std::string> stack;
  for (int depth = 0; depth < 30; ++depth) {
    stack.push_back(fmt::format("{0}::{1}<{0}>::{0}", word, depth));
    builder.thread(word, word).stack(stack).stack({stack.back(), word});
  }
  Profile profile = builder.folded("main;f@" + word + " 1").build();
  profile.summary.command = {word, word};
  profile.summary.warnings = {"cannot read /" + word};
  const test::SavedProfile saved(profile);
  const std::string view =
      GENERATE("--signatures", "--tree", "--own-code", "--group-by=thread", "--callers=*::1<*");
  for (const std::string& line : test::split_at(saved.output("report", {view}), '\n')) {
    CAPTURE(line);
    REQUIRE(display_width(line) <= 160);
  }
}

}  // namespace prof
