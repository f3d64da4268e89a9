// Profiles of programs whose true shares are known. The margins allow for sampling noise on a loaded
// machine; scripts/bench measures the same things closely.
#include <catch2/catch.hpp>
#include <cmath>
#include <map>
#include <sstream>

#include "tests/end_to_end/subject.h"

namespace prof::test {
namespace {

// The fraction of time charged to the wrong function, given lines of "FUNCTION SECONDS".
double misattributed_share(const std::string& truth, const FoldedStacks& folded) {
  std::map<std::string, double> true_seconds;
  double total = 0;
  std::istringstream lines(truth);
  for (std::string name; lines >> name;) {
    lines >> true_seconds[name];
    total += true_seconds[name];
  }
  REQUIRE(total > 0);
  double sampled = 0;
  for (const auto& entry : true_seconds) sampled += folded.seconds(entry.first);
  double difference = 0;
  for (const auto& [name, seconds] : true_seconds) {
    difference += std::abs(seconds / total - folded.seconds(name) / sampled);
  }
  return difference / 2;
}

void check_whole_and_counted(const std::vector<std::string>& command, const std::string& typical_stack) {
  const Recording recording;
  output_of(recording.record({.arguments = command}));
  const ProfileInfo info = recording.info();
  const FoldedStacks folded = recording.folded();
  CAPTURE(info.json, folded);
  CHECK(info.complete_stacks >= 0.995);
  CHECK(info.lost_samples == 0);
  CHECK(info.sampled_cpu_seconds == Approx(info.cpu_seconds).epsilon(0.05));
  CHECK(folded.seconds() == Approx(info.sampled_cpu_seconds).epsilon(0.01));
  CHECK(folded.share(typical_stack) > 0.8);
}

TEST_CASE("sqlite's stacks reach the root and its time adds up") {
  check_whole_and_counted({"sqlite3", ":memory:", ".read " + source_path("tests/workloads/sort_query.sql")},
                          "__libc_start_main*;sqlite3+0x*;sqlite3VdbeExec");
}

TEST_CASE("python's stacks reach the root and its time adds up") {
  check_whole_and_counted({"/usr/bin/python3", source_path("tests/workloads/deep_interpreter.py")},
                          "Py_BytesMain;_PyEval_EvalFrameDefault;_PyEval_EvalFrameDefault");
}

TEST_CASE("g++'s stacks reach the root and its time adds up") {
  check_whole_and_counted(
      {"g++", "-O2", "-c", source_path("tests/workloads/heavy_templates.cpp"), "-o", "/dev/null"},
      "main;toplev::main");
}

TEST_CASE("threads get their true shares, and a sleeping one none") {
  const std::string clock = GENERATE("auto", "timer");
  const Recording recording;
  output_of(
      recording.record({.arguments = {build_path("tests/programs/thread_shares")}}, {"--clock", clock}));
  const FoldedStacks folded = recording.folded();
  CAPTURE(clock, folded);
  CHECK(folded.share("heavy") == Approx(0.75).margin(0.03));
  CHECK(folded.share("light") == Approx(0.25).margin(0.03));
  CHECK(folded.share("sleeper") < 0.01);
}

TEST_CASE("where perf events are refused the timer takes over, and the report says so") {
  const bool preloaded = GENERATE(false, true);
  const Recording recording;
  Invocation program = subject({"compute", "400"});
  program.refuse_perf_events = true;
  output_of(preloaded ? recording.preload(program) : recording.record(program));
  const ProfileInfo info = recording.info();
  CAPTURE(preloaded, info.json);
  CHECK(info.clock == "timer");
  CHECK(info.sampled_cpu_seconds == Approx(info.cpu_seconds).epsilon(0.1));
  CHECK(recording.folded().share("main;compute;burn") > 0.7);
  CHECK_THAT(run_prof({"report", recording.file()}).out, Catch::Contains("timer"));
}

TEST_CASE("two hundred threads lose no samples") {
  const Recording recording;
  const std::string truth = output_of(recording.record({.arguments = {workload_path("many_threads")}}));
  const ProfileInfo info = recording.info();
  CAPTURE(info.json);
  CHECK(info.lost_samples == 0);
  CHECK(info.threads >= 200);
  CHECK(misattributed_share(truth, recording.folded()) < 0.2);
}

}  // namespace
}  // namespace prof::test
