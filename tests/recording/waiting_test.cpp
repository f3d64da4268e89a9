#include <catch2/catch.hpp>

#include <csignal>
#include <map>
#include <sstream>

#include "collector/recording/waiting/dump.h"
#include "collector/recording/waiting/thread_reader.h"
#include "preload/shared/cpu.h"
#include "tests/support/product.h"
#include "tests/support/strings.h"

namespace prof::test {

using namespace recording;

namespace {

using Catch::Contains;

Invocation waits(const std::string& mode) {
  return {.arguments = {build_path("tests/recording/waits"), mode}, .ordinary_user = true};
}

struct WallRun {
  std::map<std::string, double> true_seconds;
  double true_total = 0;
  FoldedStacks wall{""};
};

WallRun record_wall(const Recording& recording, const Invocation& invocation) {
  WallRun result;
  std::istringstream lines(output_of(invocation));
  for (std::string name; lines >> name;) {
    lines >> result.true_seconds[name];
    result.true_total += result.true_seconds[name];
  }
  result.wall = recording.folded({"--metric", "wall"});
  return result;
}

void check_within_three_points(const WallRun& run) {
  for (const auto& [name, seconds] : run.true_seconds) {
    CAPTURE(name, run.wall);
    CHECK(run.wall.seconds("main;" + name) == Approx(seconds).margin(0.03 * run.true_total));
  }
}

TEST_CASE("sleeping, polling and computing get their shares of wall time") {
  const Recording recording;
  Invocation preloaded = waits("mix");
  preloaded.environment["PROF_WALL"] = "1";
  const WallRun run =
      record_wall(recording, GENERATE(false, true) ? recording.preload(preloaded)
                                                   : recording.record(waits("mix"), {"--wall"}));
  CAPTURE(run.wall);
  REQUIRE(run.true_seconds.size() == 3);
  check_within_three_points(run);
  CHECK(run.wall.has("main;mix;nap;[waiting: clock_nanosleep]"));
  const std::string poll = shared::kElfMachine == EM_X86_64 ? "poll" : "ppoll";
  CHECK(run.wall.has("main;mix;poll_under_array;[waiting: " + poll + "]"));
  CHECK(recording.folded().share("compute") > 0.9);
}

TEST_CASE("a recording from either CPU gives the stacks that it gave there") {
  const std::string stem =
      source_path(GENERATE("tests/recording/aarch64_recording", "tests/profile/version1_recording"));
  CHECK(run_prof({"export", stem + ".prof", "--metric", "wall"}).out == read_text(stem + ".folded"));
}

TEST_CASE("waits for two mutexes are split by call path") {
  const Recording recording;
  const WallRun run = record_wall(recording, recording.record(waits("locks"), {"--wall"}));
  REQUIRE(run.true_seconds.size() == 2);
  check_within_three_points(run);
  CHECK(run.wall.has("take_first;[waiting: futex]"));
}

TEST_CASE("time without a CPU is runnable, not waiting") {
  const Recording recording;
  const WallRun run = record_wall(recording, recording.record(waits("contend"), {"--wall"}));
  CAPTURE(run.wall);
  CHECK(run.wall.seconds("compute;[runnable]") == Approx(run.true_total - 0.6).margin(0.15 * run.true_total));
  CHECK(run.wall.seconds("compute;[runnable]") > 0.1);
  CHECK(run.wall.seconds("compute;[waiting*") < 0.05 * run.true_total);
}

TEST_CASE("waits carry labels, and those in a pause are left out") {
  const Recording recording;
  const WallRun run = record_wall(recording, recording.record(waits("labels"), {"--wall"}));
  const FoldedStacks fetch = recording.folded({"--metric", "wall", "--label", "step=fetch"});
  const FoldedStacks other = recording.folded({"--metric", "wall", "--label", "step=other"});
  CAPTURE(run.wall, fetch, other);
  CHECK(run.wall.seconds("poll_under_array") == Approx(run.true_total).margin(0.25));
  CHECK(fetch.seconds("poll_under_array") > 0.35);
  CHECK(other.seconds("nap") > 0.2);
  CHECK(!fetch.has("nap;[waiting*"));
  CHECK(!other.has("poll_under_array;[waiting*"));
}

TEST_CASE("a process that may not be read keeps its CPU profile, and the refusal is explained") {
  const Recording recording;
  output_of(recording.record(waits("hidden"), {"--wall"}));
  CHECK(recording.folded().seconds("main;compute") > 0.15);
  CHECK_THAT(recording.info().json, Contains("non-dumpable"));
}

bool shows_the_deadlock(const std::string& dump) {
  return occurrences(dump, "waiting in futex") == 2 && occurrences(dump, "take_first") == 1 &&
         occurrences(dump, "take_second") == 1 && occurrences(dump, "3 threads: ") == 1 &&
         occurrences(dump, "idle_in_pool") == 1 && occurrences(dump, "[truncated]") == 0;
}

TEST_CASE("a timeout shows both threads of a deadlock, and keeps the profile") {
  const Recording recording;
  const Outcome outcome = run(recording.record(waits("deadlock"), {"--timeout", "2s"}));
  CAPTURE(outcome);
  CHECK(outcome.status != 0);
  CHECK(shows_the_deadlock(outcome.err));
  CHECK(recording.info().threads == 5);
}

TEST_CASE("dump finds the recording from the program or from prof record") {
  const Recording recording;
  const bool preloaded = GENERATE(false, true);
  RunningProgram program(preloaded ? recording.preload(waits("deadlock"))
                                   : recording.record(waits("deadlock")));
  const pid_t deadlocked = std::stoi(program.wait_for_output("\n"));
  for (const pid_t pid : {deadlocked, program.pid()}) {
    Outcome dump;
    const bool shown = eventually(
        [&] {
          dump = run_prof({"dump", std::to_string(pid)});
          return shows_the_deadlock(dump.out);
        },
        std::chrono::seconds(20));
    CAPTURE(preloaded, dump);
    CHECK(shown);
  }
  kill(deadlocked, SIGKILL);
  program.wait();
  CHECK(recording.info().threads == 5);
}

TEST_CASE("dump names the cause when there is nothing to show") {
  CHECK_THAT(run_prof({"dump", std::to_string(getpid())}).err, Contains("is not being recorded"));
  CHECK_THAT(run_prof({"dump", "2000000000"}).err, Contains("there is no process"));
}

TEST_CASE("a dump folds recursion and keeps hostile names as text") {
  const std::string dump =
      format_dump({{7, 7, "\x1b[2J", "running", {"leaf\n", "walk", "walk", "walk", "main"}, {}}});
  CHECK_THAT(dump, Contains("walk  (3 times)\n    main\n") && Contains("leaf\\n") && !Contains("\x1b"));
}

TEST_CASE("the kernel's line for a blocked thread is understood") {
  const auto in_call = parse_blocked_at("7 0x1 0x2 0x3 0x4 0x5 0x6 0x7ffc10 0x401000\n");
  REQUIRE(in_call);
  CHECK((in_call->system_call == 7 && in_call->sp == 0x7ffc10 && in_call->pc == 0x401000));
  CHECK(parse_blocked_at("-1 0x7ffc10 0x401000\n").value().system_call == -1);
  for (const char* line : {"running\n", "-1 0x0 0x0\n", "", "7", "7 0x"}) CHECK(!parse_blocked_at(line));
}

}  // namespace
}  // namespace prof::test
