#include <catch2/catch.hpp>
#include <csignal>
#include <nlohmann/json.hpp>

#include "collector/profile/reader.h"
#include "collector/profile/writer.h"
#include "tests/gate/workspace.h"
#include "tests/profile/profile_builder.h"
#include "tests/support/product.h"
#include "tests/support/strings.h"

namespace prof::test {
namespace {

using Catch::Contains;

Profile labelled_tests(int slow_milliseconds) {
  ProfileBuilder builder;
  builder.labels({{"test", "quick"}}).folded("main;parse 500\nmain;solve 500");
  builder.labels({{"test", "slow"}}).folded("main;solve 1000").stack({"main", "parse"}, slow_milliseconds);
  return builder.build();
}

std::string stages_program(const std::string& build) { return build_path("tests/gate/stages_" + build); }

}  // namespace

TEST_CASE("diff names what got slower and marks the rest as noise") {
  const Workspace here;
  const std::string text = here.expect(0, {"diff", "base.prof", "new.prof"}).out;
  CHECK_THAT(text, Contains("slower  parse") && Contains("within noise  hash") && Contains("main > parse"));
  CHECK_THAT(text, Contains("One run a side"));

  const nlohmann::json result = here.json(0, {"diff", "new.prof", "base.prof", "--html", "diff.html"});
  CHECK(result["blame"].empty());
  CHECK(result["functions"][0]["function"] == "parse");
  CHECK(result["functions"][0]["self"]["result"] == "faster");
  CHECK(result["functions"][0]["self"]["base_share"] == Approx(0.4));
  CHECK_THAT(here.read("diff.html"), Contains("<script") && Contains("::step"));
}

TEST_CASE("diff takes several files or a folder for each side") {
  const Workspace here;
  here.folder.copy(here.folder / "new.prof", "runs/1.prof");
  here.folder.copy(here.folder / "new.prof", "runs/2.prof");
  const nlohmann::json result =
      here.json(0, {"diff", "--base", "base.prof", "base.prof", "base.prof", "--new", "runs"});
  CHECK(result["run_seconds"]["base"] == nlohmann::json{4.0, 4.0, 4.0});
  CHECK(result["run_seconds"]["new"] == nlohmann::json{5.0, 5.0});
  CHECK_THAT(here.expect(2, {"diff", "base.prof"}).err, Contains("BASE NEW"));

  here.folder.write("kept.md", "good");
  CHECK_THAT(here.expect(2, {"diff", "base.prof", "absent.prof", "-o", "kept.md"}).err,
             Contains("absent.prof"));
  CHECK(here.read("kept.md") == "good");
}

TEST_CASE("diff and check see waiting under the wall metric") {
  const Workspace here;
  here.save("short.prof", profile_from_folded("main;solve 3000\nmain;fetch;[waiting: poll] 1000"));
  here.save("long.prof", profile_from_folded("main;solve 3000\nmain;fetch;[waiting: poll] 3000"));
  CHECK(here.json(0, {"diff", "short.prof", "long.prof"})["blame"].empty());
  const nlohmann::json wall = here.json(0, {"diff", "short.prof", "long.prof", "--metric", "wall"});
  CHECK(wall["new_seconds"] == Approx(6));
  CHECK(wall["blame"][0]["path"][1] == "fetch");
  CHECK_THAT(here.expect(2, {"diff", "base.prof", "long.prof", "--metric", "wall"}).err,
             Contains("base.prof"));

  here.expect(0, {"check", "long.prof", "--max-cpu", "4s"});
  here.expect(1, {"check", "long.prof", "--max-wall", "4s"});
  here.expect(1, {"check", "long.prof", "--metric", "wall", "--max-time", "fetch=2s"});
}

TEST_CASE("diff and check work per label") {
  const Workspace here;
  here.save("a.prof", labelled_tests(500));
  here.save("b.prof", labelled_tests(1500));
  const nlohmann::json labels = here.json(0, {"diff", "a.prof", "b.prof", "--per-label", "test"})["labels"];
  REQUIRE(labels.size() == 2);
  CHECK(labels[0]["blame"].empty());
  CHECK(labels[1]["label"] == "test=slow");
  CHECK(labels[1]["blame"][0]["function"] == "parse");

  const nlohmann::json budgets =
      here.json(1, {"check", "b.prof", "--per-label", "test", "--max-cpu", "2s"})["budgets"];
  CHECK(budgets[0]["broken"] == false);
  CHECK(budgets[1]["label"] == "test=slow");
  CHECK(budgets[1]["value"] == Approx(2.5));
  here.expect(0, {"check", "b.prof", "--label", "test=quick", "--max-time", "parse=500ms"});
  here.expect(0,
              {"check", "b.prof", "--max-label-time", "test=quick=1s", "--max-label-time", "test=slow=3s"});
  here.expect(1, {"check", "b.prof", "--max-label-time", "test=slow=2s"});
  CHECK_THAT(here.expect(2, {"check", "b.prof", "--max-label-time", "test=slwo=2s"}).err,
             Contains("'test=slow'"));
  here.expect(2, {"check", "b.prof", "--label", "test=none", "--max-cpu", "1s"});
  here.expect(2, {"diff", "a.prof", "b.prof", "--per-label", "tset"});
}

TEST_CASE("check passes at a limit and fails past it") {
  const Workspace here;
  for (const Words& budget : std::vector<Words>{{"--max-cpu", "4s", "3999ms"},
                                                {"--max-time", "parse=1s", "parse=999ms"},
                                                {"--max-share", "Solver::step=75%", "Solver*=74%"},
                                                {"--max-self-time", "Solver<int>::step=0", "hash=2s"},
                                                {"--max-self-share", "main=0%", "parse=24%"},
                                                {"--min-samples", "4000", "4001"}}) {
    here.expect(0, {"check", "base.prof", budget[0], budget[1]});
    CHECK_THAT(here.expect(1, {"check", "base.prof", budget[0], budget[2]}).out, Contains("BROKEN"));
  }
}

TEST_CASE("check lists the budget that is furthest over first") {
  const std::string text =
      Workspace().expect(1, {"check", "base.prof", "--max-cpu", "3s", "--max-time", "parse=100ms"}).out;
  CHECK(text.find("time in parse") < text.find("CPU time"));
}

TEST_CASE("check holds a profile to its own quality") {
  const Workspace here;
  Profile poor = profile_from_folded("main;parse 60\n[truncated];app+0x10 30");
  poor.summary.lost["ring full"] = 10;
  poor.summary.unprofiled.push_back({"/bin/static", "statically linked", 2});
  here.save("poor.prof", poor);
  for (const Words& floor : std::vector<Words>{{"--min-complete-stacks", "70%"},
                                               {"--min-named-frames", "95%"},
                                               {"--max-lost-samples", "9%"},
                                               {"--max-unprofiled", "1"}}) {
    here.expect(0, {"check", "base.prof", floor[0], floor[1]});
    here.expect(1, {"check", "poor.prof", floor[0], floor[1]});
  }
  poor.summary.finished = false;
  here.save("cut.prof", poor);
  here.expect(1, {"check", "cut.prof", "--max-cpu", "1h"});
}

TEST_CASE("check refuses a budget that cannot be broken") {
  const Workspace here;
  CHECK_THAT(here.expect(2, {"check", "base.prof", "--max-time", "prase=1s"}).err,
             Contains("did you mean 'parse'"));
  CHECK_THAT(here.expect(2, {"check", "base.prof", "--max-share", "step=1%"}).err,
             Contains("'Solver::step'"));
  here.expect(2, {"check", "base.prof"});
  for (const char* budget :
       {"parse", "=1%", "parse=", "parse=nan%", "parse=-1%", "parse=101%", "parse=0.5"}) {
    here.expect(2, {"check", "base.prof", "--max-share", budget});
  }
}

TEST_CASE("annotations give the file relative to the workspace, and the summary is appended") {
  Workspace here;
  Profile profile = profile_from_folded("main;parse 10");
  for (Function& function : profile.functions) {
    function.file = "/ci/work/build/../src/" + function.name + ",1.c";
    function.line = 7;
  }
  here.save("ci.prof", profile);
  here.environment = {{"GITHUB_ACTIONS", "true"},
                      {"GITHUB_WORKSPACE", "/ci/work"},
                      {"GITHUB_STEP_SUMMARY", here.folder.write("summary.md", "earlier step\n")}};
  CHECK_THAT(here.expect(1, {"check", "ci.prof", "--max-time", "parse=1ms", "--junit", "junit.xml"}).out,
             Contains("\n::error file=src/parse%2C1.c,line=7,title="));
  CHECK_THAT(here.read("summary.md"), Catch::StartsWith("earlier step\n") && Contains("| BROKEN |"));
  CHECK_THAT(here.read("junit.xml"), Contains(R"(tests="1" failures="1")"));
  CHECK(here.json(1, {"check", "ci.prof", "--max-time", "parse=1ms"})["verdict"] == "fail");
  CHECK_THAT(here.expect(1, {"check", "ci.prof", "--max-cpu", "1ms", "--no-github"}).out,
             !Contains("::error"));
}

TEST_CASE("hostile names stay text in every output") {
  Workspace here;
  here.environment = {{"GITHUB_ACTIONS", "true"}};
  const std::string name = GENERATE(from_range(hostile_names()));
  const auto profile_with = [&](int milliseconds) {
    Profile profile = ProfileBuilder()
                          .labels({{"test", name}})
                          .stack({"main", name}, milliseconds)
                          .folded("main;solve 900")
                          .build();
    for (Function& function : profile.functions) {
      function.file = "/" + name;
      function.line = 1;
    }
    profile.summary.warnings.push_back(name);
    return profile;
  };
  here.save("a.prof", profile_with(100));
  here.save("b.prof", profile_with(600));
  const bool is_diff = GENERATE(true, false);
  Words arguments =
      is_diff ? Words{"diff", "a.prof", "b.prof"} : Words{"check", "b.prof", "--max-time", "main=1ms"};
  arguments.insert(arguments.end(),
                   {"--per-label", "test", "--markdown", "o.md", "--junit", "o.xml", "--json", "o.json"});
  const std::string log = here.expect(is_diff ? 0 : 1, arguments).out;
  CAPTURE(name, log);

  size_t commands = 0;
  for (const std::string& line : split_at(log, '\n')) {
    if (line.find("::") == line.find_first_not_of(' ') && !line.empty()) ++commands;
  }
  CHECK(commands == (is_diff ? 2 : 1));
  CHECK(log.find_first_of(std::string("\x1b\r\0", 3)) == std::string::npos);
  CHECK_THAT(log, !Contains("##["));

  for (std::string line : split_at(here.read("o.md"), '\n')) {
    CAPTURE(line);
    for (size_t at = line.find('\\'); at != std::string::npos; at = line.find('\\', at)) line.erase(at, 2);
    CHECK(line.find_first_of("<[`") == std::string::npos);
    CHECK(occurrences(line, "|") == (!line.starts_with('|') ? 0 : is_diff ? 8 : 5));
  }
  CHECK(nlohmann::json::accept(here.read("o.json")));
  CHECK(output_of({.arguments = {"xmllint", "--xpath", "count(//*)", here.folder / "o.xml"}})[0] ==
        (is_diff ? '6' : '4'));
}

TEST_CASE("merge adds up repeats and shards, and check takes the mean of repeats") {
  const Workspace here;
  Profile other = labelled_tests(500);
  other.summary.lost["ring full"] = 3;
  other.spans.push_back({0, "setup", 0, 1000});
  here.save("other.prof", other);
  here.expect(0, {"merge", "base.prof", "other.prof", "other.prof", "-o", "repeats.prof"});
  here.expect(0, {"merge", "--shards", "base.prof", "other.prof", "other.prof", "-o", "shards.prof"});

  const FoldedStacks folded = folded_of(here.folder / "repeats.prof");
  CHECK(folded.seconds("main;parse") == Approx(3));
  CHECK(folded.seconds("main;solve") == Approx(3));
  const Profile merged = read_profile(here.folder / "repeats.prof");
  CHECK(merged.summary.lost.at("ring full") == 6);
  REQUIRE(merged.spans.size() == 2);
  CHECK(merged.spans[1].thread == 2);
  CHECK(merged.spans[1].start_ns == merged.spans[0].start_ns + other.summary.duration_ns);
  CHECK(info_of(here.folder / "repeats.prof").processes == 3);

  CHECK(here.json(0, {"check", "repeats.prof", "--max-cpu", "1h"})["budgets"][0]["value"] == Approx(3));
  CHECK(here.json(0, {"check", "shards.prof", "--max-cpu", "1h"})["budgets"][0]["value"] == Approx(9));
  CHECK(here.json(0, {"check", "shards.prof", "--max-label-time", "test=quick=1h"})["budgets"][0]["value"] ==
        Approx(2));

  const std::string before = here.read("shards.prof");
  here.save("wall.prof", profile_from_folded("main;[waiting: poll] 5"));
  CHECK_THAT(here.expect(2, {"merge", "base.prof", "wall.prof", "-o", "shards.prof"}).err,
             Contains("--wall"));
  CHECK(here.read("shards.prof") == before);
}

// The two builds differ by over twofold, and the thresholds are far from both, so load cannot sway these.
TEST_CASE("compare fails a slower build, blames its function and passes the reverse") {
  const Workspace here;
  const nlohmann::json result =
      here.json(1, {"compare", "--base", stages_program("base"), "--new", stages_program("new"), "--min-runs",
                    "12", "--keep", "kept", "--junit", "junit.xml"});
  CHECK(result["verdict"] == "regression");
  CHECK(result["change"]["low"] > 0.02);
  CHECK(result["blame"][0]["function"] == "parse");
  CHECK_THAT(result["blame"][0]["file"], Catch::EndsWith("stages.c"));
  CHECK_THAT(here.read("junit.xml"), Contains("<failure") && Contains("parse"));
  CHECK(names_in(here.folder / "kept/new").size() == result["pairs"]);

  CHECK_THAT(here.expect(0, {"compare", "--base", stages_program("new"), "--new", stages_program("base"),
                             "--strict"})
                 .out,
             Catch::StartsWith("Improved") && Contains("gain: parse went"));
}

TEST_CASE("an inconclusive comparison warns, and fails only when strict") {
  const Workspace here;
  Words arguments = {"compare", "--base", "echo noise", "--new", "echo noise", "--max-runs", "1"};
  const Outcome outcome = here.expect(0, arguments);
  CHECK_THAT(outcome.out, Catch::StartsWith("Inconclusive"));
  CHECK_THAT(outcome.err, Contains("warning") && !Contains("noise"));
  arguments.emplace_back("--strict");
  CHECK(here.json(1, arguments)["verdict"] == "inconclusive");
}

TEST_CASE("a command that fails is an error, never a pass") {
  Workspace here;
  const TempFolder temporary;
  here.environment = {{"TMPDIR", temporary.path()}};
  const auto error_of = [&](const std::string& command) {
    return here.expect(2, {"compare", "--base", "true", "--new", command, "--json", "out.json"}).err;
  };
  CHECK_THAT(error_of("echo '::error::oops'; exit 1"),
             Contains("oops\n") && Contains("new command exited with 1"));
  CHECK_THAT("\n" + error_of("echo '::error::oops'; exit 1"), !Contains("\n::"));
  CHECK_THAT(error_of("./absent"), Contains("127"));
  CHECK_THAT(error_of("kill -KILL $$"), Contains("new command"));
  CHECK_THAT(error_of("echo >>count; test $(wc -l <count) -lt 4"), Contains("exited with 1"));
  here.expect(2, {"compare", "--base", "true", "--new", "sleep 600", "--timeout", "1s"});
  CHECK(!file_exists(here.folder / "out.json"));
  CHECK(names_in(temporary.path()).empty());

  here.expect(2, {"compare", "--base", "touch ran", "--new", "touch ran", "--json", "absent/out.json"});
  CHECK(!file_exists(here.folder / "ran"));
}

TEST_CASE("a comparison that is told to stop ends its command and cleans up") {
  Workspace here;
  const TempFolder temporary;
  here.environment = {{"TMPDIR", temporary.path()}};
  const std::string command = "touch started; exec sleep 600";
  RunningProgram compare(here.invocation({"compare", "--base", command, "--new", command}));
  REQUIRE(eventually([&] { return file_exists(here.folder / "started"); }));
  kill(compare.pid(), SIGTERM);
  CHECK(compare.wait().status == 2);
  CHECK(names_in(temporary.path()).empty());
}

}  // namespace prof::test
