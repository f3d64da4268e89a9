#include <catch2/catch.hpp>

#include "collector/base/text.h"
#include "tests/profile/profile_builder.h"
#include "tests/support/strings.h"
#include "tests/views/saved_profile.h"

namespace prof {

using Catch::Contains;

TEST_CASE("help and version go to standard output") {
  CHECK_THAT(test::run_prof({"--version"}).out, Catch::StartsWith("prof 0."));
  CHECK_THAT(test::run_prof({"--help"}).out, Contains("\n  report ") && Contains("\n  export "));
  const test::Outcome help = test::run_prof({"report", "--help"});
  CHECK(help.status == 0);
  CHECK_THAT(help.out, Contains("Usage: prof report [options] FILE") && Contains("--callers FUNCTION"));
}

TEST_CASE("bad input gets one line that names the cause, and spoils no file") {
  const test::SavedProfile saved(profile_from_folded("main 1"));
  const std::string& file = saved.path;
  const std::string other = saved.folder.write("other.svg", "not a profile");
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{}, "no command"},
      {{"repo\nrt"}, "unknown command 'repo\\nrt'"},
      {{"reprot"}, "did you mean 'report'?"},
      {{"app.prof"}, "prof view app.prof"},
      {{"sleep", "1"}, "prof record -- sleep 1"},
      {{"report"}, "FILE is required"},
      {{"report", file, "--nope"}, "unknown option '--nope'"},
      {{"report", file, file}, "unexpected argument"},
      {{"report", file, "--limit", "-1"}, "--limit: '-1' is not a whole number"},
      {{"report", file, "--limit"}, "--limit: needs a value"},
      {{"report", file, "--tree=0"}, "--tree: takes no value"},
      {{"record", "--output=", other, "true"}, "--output: needs a value"},
      {{"record", "--debug-dir", "--", "true"}, "--debug-dir: needs a value"},
      {{"record", "--nope", "true"}, "unknown option '--nope'"},
      {{"compare", "--bsae", "true", "--new", "true"}, "unknown option '--bsae'"},
      {{"compare", "--base", "false", "--new", "false", "--metric", "x"}, "'x' is not one of cpu, wall"},
      {{"report", file, "--from", "soon"}, "'soon' is not a duration"},
      {{"report", file, "--group-by", "colour"}, "'colour' is not one of"},
      {{"report", file, "--locks"}, "record it with --wall"},
      {{"report", other}, other + " is not a profile"},
      {{"info", saved.folder / "missing"}, "No such file"},
      {{"info", saved.folder.path()}, "Is a directory"},
      {{"export", file, "--format", "gif"}, "'gif' is not one of folded, pprof"},
      {{"export", file, "-o", saved.folder / "x.gif"}, "give --format"},
      {{"export", file, "-o", saved.folder / "no/x.svg"}, "cannot write"},
      {{"export", file, "-o", file, "--format", "svg"}, "is the profile itself"},
      {{"export", file, "-o", other, "--metric", "wall"}, "record it with --wall"}};
  for (const auto& entry : cases) {
    const test::Outcome outcome = test::run_prof(entry.first);
    CAPTURE(entry.first, outcome);
    CHECK(outcome.status == 2);
    CHECK(outcome.out.empty());
    CHECK(test::occurrences(outcome.err, "\n") == 1);
    CHECK_THAT(outcome.err, Catch::StartsWith("prof: ") && Contains(entry.second));
  }
  CHECK(test::read_text(other) == "not a profile");
  CHECK(test::names_in(saved.folder.path()) == std::vector<std::string>{"app.prof", "other.svg"});
}

TEST_CASE("options may come before the file, and filters may repeat") {
  const test::SavedProfile saved(profile_from_folded("a 1\n b 2\n c,d 4"));
  CHECK(test::run_prof({"export", "--function", "a", "--function=c,d", saved.path}).out ==
        "c,d 4000\na 1000\n");
}

TEST_CASE("values are taken as they are written") {
  const test::SavedProfile saved(profile_from_folded("[a,b] 1\n a 2"));
  CHECK(test::run_prof({"export", saved.path, "--function", "[a,b]"}).out == "[a,b] 1000\n");
  CHECK(test::run_prof({"report", saved.path, "-n", "09"}).status == 0);
}

TEST_CASE("the words of a recorded command reach it unchanged") {
  const test::TempFolder folder;
  const std::string file = folder / "out.prof";
  CHECK(test::run_prof({"record", "-qo", file, "echo", "-o", "--", "[a,b]", "++"}).out == "-o -- [a,b] ++\n");
  CHECK(test::run_prof({"record", "-qo", file, "--", "echo", "--", "--help"}).out == "-- --help\n");
}

TEST_CASE("info gives the figures as JSON") {
  Profile profile =
      ProfileBuilder().folded("main 3").thread("other", "tool").folded("[truncated];f 1").build();
  profile.summary.lost = {{"ring full", 2}};
  const test::ProfileInfo info = test::info_of(test::SavedProfile(profile).path);
  CHECK(info.samples == 4);
  CHECK(info.lost_samples == 2);
  CHECK(info.processes == 2);
  CHECK(info.sampled_cpu_seconds == Approx(0.004));
  CHECK(info.complete_stacks == 0.75);
}

TEST_CASE("a cut file is reported on, with a warning") {
  Profile profile = profile_from_folded("main 3");
  profile.summary.finished = false;
  const test::SavedProfile saved(profile);
  CHECK_THAT(saved.output("report"),
             Contains("warning: " + saved.path + " is incomplete") && Contains("main"));
  CHECK_THAT(test::run_prof({"export", saved.path}).err, Contains("is incomplete"));
}

TEST_CASE("diff gives a warning once for each side, however many of its runs have it") {
  Profile profile = profile_from_folded("main 3");
  profile.summary.lost = {{"ring full", 1}};
  const test::SavedProfile one(profile);
  profile.summary.lost = {{"ring full", 2000}};
  const test::SavedProfile many(profile);
  const std::string out = test::run_prof({"diff", "--base", one.path, many.path, "--new", one.path}).out;
  CHECK(test::occurrences(out, "lost (ring full") == 2);
}

TEST_CASE("colour is only for a terminal, and not with NO_COLOR") {
  const test::SavedProfile saved(profile_from_folded("main 3"));
  const auto report_on_terminal = [&](const char* no_colour) {
    return test::output_of(
        {.arguments = {"script", "-qec", shell_words({test::prof_path(), "report", saved.path}), "/dev/null"},
         .environment = {{"TERM", "xterm"}, {"NO_COLOR", no_colour}}});
  };
  CHECK_THAT(report_on_terminal(""), Contains("\x1b[1m"));
  CHECK_THAT(report_on_terminal("1"), Contains("main") && !Contains("\x1b"));
  CHECK_THAT(saved.output("report"), !Contains("\x1b"));
}

}  // namespace prof
