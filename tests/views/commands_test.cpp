#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <csignal>

#include "collector/base/text.h"
#include "tests/profile/command_builder.h"
#include "tests/views/saved_profile.h"

namespace prof::test {
namespace {

using Catch::Contains;

constexpr int32_t kExitOne = 1 << 8;

// With single spaces, and from the first line of the view.
std::string commands_of(const Profile& profile, std::vector<std::string> options = {}) {
  options.emplace_back("--commands");
  std::string text = SavedProfile(profile).output("report", options);
  text.erase(std::unique(text.begin(), text.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
             text.end());
  return text.substr(text.rfind("\n\n", text.rfind("\n\n", text.find("Elapsed")) - 1));
}

Profile small_build() {
  CommandBuilder build;
  const ProcessId make = build.add("make -s -j2", {.end_ms = 1000, .cpu_ms = 10, .wait_status = kExitOne});
  const ProcessId fork = build.add("make -s -j2", {.parent = make, .start_ms = 10, .end_ms = 11});
  const ProcessId shell =
      build.add("sh -c 'cc -c light.c'",
                {.parent = fork, .start_ms = 11, .end_ms = 200, .cpu_ms = 1, .replaces_parent = true});
  build.add("cc -c light.c",
            {.parent = shell, .start_ms = 12, .end_ms = 199, .cpu_ms = 89, .wait_status = kExitOne});
  const ProcessId driver = build.add("cc -c heavy.c", {.parent = make, .start_ms = 10, .end_ms = 990});
  build.add("cc1 heavy.c -o /tmp/ccAAAAAA.s",
            {.parent = driver, .start_ms = 20, .end_ms = 900, .cpu_ms = 850});
  build.add("as -o heavy.o /tmp/ccAAAAAA.s",
            {.parent = driver, .start_ms = 900, .end_ms = 980, .cpu_ms = 50});
  return build.build();
}

}  // namespace

TEST_CASE("commands are a tree, heaviest first, with one row for a command and its wrappers") {
  CHECK(commands_of(small_build()) ==
        "\n\n5 commands, 2 failed, with 1.00 s of CPU time\n"
        "Heaviest: cc1 heavy.c, 850 ms (85.0%)\n\n"
        " Total Time Self Elapsed Ended Command Pid\n"
        "100.0% 1.00 s 10.0 ms 1.00 s exit 1 make 1000\n"
        " 90.0% 900 ms 0 ms 980 ms exit 0 ├ cc heavy.c 1004\n"
        " 85.0% 850 ms 850 ms 880 ms exit 0 │ ├ cc1 heavy.c 1005\n"
        " 5.0% 50.0 ms 50.0 ms 80.0 ms exit 0 │ └ as heavy.o 1006\n"
        " 9.0% 90.0 ms 90.0 ms 190 ms exit 1 └ cc light.c 1003\n");
}

TEST_CASE("a wrapper keeps its name or its row when that says something") {
  const auto [wrapper, expected] = GENERATE(table<BuiltCommand, std::string>({
      {{.end_ms = 1000}, "exit 0 sh run.sh › app 1001\n"},
      {{.end_ms = 1000, .cpu_ms = 300}, "└ app"},
      {{.end_ms = 3000}, "└ app"},
      {{.end_ms = 1000, .wait_status = kExitOne}, "exit 1 sh run.sh 1000\n"},
  }));
  CommandBuilder run;
  run.add("app", {.parent = run.add("sh run.sh", wrapper), .end_ms = 990, .cpu_ms = 900});
  CHECK_THAT(commands_of(run.build()), Contains(expected));
}

TEST_CASE("the commands obey filters") {
  const Profile profile = small_build();
  CHECK_THAT(commands_of(profile, {"--process", "heavy.o"}),
             Contains("1 command, with the selected 50.0 ms") && Contains("└ cc heavy.c") &&
                 !Contains("cc1") && !Contains("light.c"));
  CHECK_THAT(commands_of(profile, {"--from", "950ms"}),
             Contains("30.0 ms exit 0 └ as heavy.o") && !Contains("cc1") && !Contains("light.c"));
  CHECK_THAT(commands_of(profile, {"--min-percent", "50"}),
             Contains("... and 2 more commands, with 140 ms (14.0%)") && Contains("exit 1 cc light.c") &&
                 !Contains("as heavy.o"));
  CHECK_THAT(SavedProfile(profile).output("report", {"--commands", "--process", "nothing"}),
             Contains("No command passes the filters."));
}

TEST_CASE("a large build shows its slowest and its crashed commands, and counts the rest") {
  CommandBuilder build;
  const ProcessId make = build.add("make", {.end_ms = 60'000});
  for (int folder = 0; folder < 50; ++folder) {
    const ProcessId inner =
        build.add(fmt::format("make -C part{}", folder), {.parent = make, .end_ms = 60'000});
    for (int file = 0; file < (folder == 7 ? 2 : 100); ++file) {
      const bool is_slowest = folder == 7 && file == 1;
      const bool crashes = folder == 9 && file == 9;
      build.add(fmt::format("cc -c {}/{}{}.c", folder, std::string(crashes ? 300 : 1, 'f'), file),
                {.parent = inner,
                 .start_ms = file * 600,
                 .end_ms = folder == 7 ? 60'000 : (file + 1) * 600,
                 .cpu_ms = is_slowest ? 900
                           : crashes  ? 1
                                      : 100,
                 .wait_status = crashes ? SIGSEGV : 0});
    }
  }
  const SavedProfile saved(build.build());
  const std::string report = saved.output("report", {"--commands"});
  CHECK_THAT(report, Contains("4,953 commands, 1 crashed") && Contains("Heaviest: cc 7/f1.c, 900 ms") &&
                         Contains("├ cc 7/f1.c") && Contains("killed by SIGSEGV  cc fff") &&
                         Contains("more commands"));
  std::istringstream lines(report.substr(report.find("4,953 commands")));
  size_t count = 0;
  for (std::string line; std::getline(lines, line); ++count) CHECK(display_width(line) <= 160);
  CHECK(count < 40);
}

TEST_CASE("commands without samples are ranked by their elapsed time") {
  CommandBuilder run;
  const ProcessId runner = run.add("ctest", {.end_ms = 9000});
  for (int i = 0; i < 40; ++i)
    run.add(fmt::format("t --case={}", i), {.parent = runner, .end_ms = i == 33 ? 9000 : 10});
  CHECK_THAT(commands_of(run.build()),
             Contains("Longest: t --case=33, 9.00 s elapsed") && Contains("├ t --case=33"));
}

TEST_CASE("the time of all exits is no command's own") {
  Profile profile = small_build();
  profile.functions.push_back(marker_function(Marker::process_exit));
  profile.locations.push_back({.frames = {{static_cast<FunctionId>(profile.functions.size() - 1)}}});
  profile.stacks.push_back({kNone, static_cast<LocationId>(profile.locations.size() - 1)});
  profile.samples.push_back({1'000'000'000, 1'000'000'000, 6, static_cast<StackId>(profile.stacks.size() - 1),
                             kNone, SampleState::kernel});
  CHECK_THAT(commands_of(profile), Contains("Heaviest: cc1 heavy.c") && Contains("100.0% 2.00 s 10.0 ms") &&
                                       Contains("2.5% 50.0 ms 50.0 ms") &&
                                       Contains("The kernel took 1.00 s (50.0%)"));
}

TEST_CASE("each merged run has its own tree of commands") {
  const SavedProfile saved(small_build());
  REQUIRE(run_prof({"merge", saved.path, saved.path, "-o", saved.folder / "both.prof"}).status == 0);
  CHECK_THAT(run_prof({"report", saved.folder / "both.prof", "--commands"}).out,
             Contains("10 commands") && Contains("make (run 1)") && Contains("make (run 2)"));
}

TEST_CASE("the commands of a real build name its slowest file and the one that crashed") {
  const Recording recording;
  recording.folder().write("quick.c", "int quick(void) { return 1; }\n");
  recording.folder().write("slow.cpp",
                           "#include <future>\nint slow() { return std::async([] { return 1; }).get(); }\n");
  recording.folder().write("Makefile", "all: quick.o slow.o check\ncheck:\n\t-@sh -c 'kill -SEGV $$$$'\n");
  REQUIRE(run(recording.record({.arguments = {"make", "-s", "-j2", "CXX=g++"}})).status == 0);
  const std::string report = run_prof({"report", recording.file(), "--commands"}).out;
  CHECK_THAT(report,
             Contains("Heaviest: cc1plus slow.cpp") && Contains("├ g++ slow.cpp") && Contains(" as quick.o"));
  CHECK_THAT(report.substr(report.find("Elapsed")),
             Contains("killed by SIGSEGV") && Contains("sh -c 'kill -SEGV $$'"));
  CHECK_THAT(run_prof({"report", recording.file(), "--group-by", "process", "--process", "slow.cpp"}).out,
             Contains("cc1plus slow.cpp (pid ") && !Contains("quick.c"));
}

}  // namespace prof::test
