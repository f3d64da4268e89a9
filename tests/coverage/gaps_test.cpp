// What cannot be sampled is named, and what is costly to sample keeps its weight.
#include <csignal>
#include <sstream>

#include "tests/coverage/coverage.h"

namespace prof::test {
namespace {

TEST_CASE("a signal that comes due with a sample does not take its time") {
  const Recording recording;
  CHECK(output_of(recording.record(program("own_cpu_timer"), {"--clock", "timer"})) == "ok\n");
  const FoldedStacks folded = recording.folded();
  CAPTURE(folded);
  CHECK(folded.share("main;work") - folded.share("work;*") > 0.8);
}

TEST_CASE("io_uring workers are named, and their time is not counted as sampled") {
  const Recording recording;
  const Invocation reader = program("io_uring_reads");
  const Outcome outcome = run(recording.record(reader, {"--clock", GENERATE("auto", "timer")}));
  if (skipped(outcome, reader)) return;
  CHECK(outcome.out == "ok\n");
  const ProfileInfo info = recording.info();
  CHECK(info.sampled_cpu_seconds < info.cpu_seconds / 2);
  CHECK_THAT(info.warnings(),
             Contains("iou-wrk-") && Contains("io_uring workers") && !Contains("in no thread"));
}

TEST_CASE("Go without libc is listed, with its threads and the remedy") {
  if (!is_installed("go")) return skip("go is not installed");
  const Recording recording;
  const std::string source = recording.folder().write("app.go", R"(package main
import "time"
var sum int
func main() { for end := time.Now().Add(time.Second / 2); time.Now().Before(end); { sum++ } }
)");
  output_of({.arguments = {"go", "build", "-buildmode=pie", "-o", recording.folder() / "app", source},
             .environment = {{"CGO_ENABLED", "0"}}});
  for (const char* clock : {"auto", "timer"}) {
    output_of(recording.record({.arguments = {"./app"}}, {"--clock", clock}));
    const ProfileInfo info = recording.info();
    REQUIRE(info.unprofiled.size() == 1);
    CHECK_THAT(info.unprofiled[0].reason, Contains("-linkmode=external"));
    CHECK_THAT(info.warnings(), Contains("app) of app") || Contains("named app of app"));
    CHECK_THAT(info.warnings(), Contains("Go starts its threads without libc"));
  }
}

TEST_CASE("a dump and --wall leave out no thread in silence") {
  const Recording recording;
  RunningProgram running(recording.record(program("odd_threads"), {"--wall"}));
  const pid_t sleeper = std::stoi(running.wait_for_output("\n"));
  std::string dump;
  eventually(
      [&] {
        dump = run_prof({"dump", std::to_string(running.pid())}).out;
        return dump.find("running, not sampled") != std::string::npos &&
               dump.find("/bin/sleep") != std::string::npos;
      },
      std::chrono::seconds(20));
  CHECK_THAT(dump, Contains("running, not sampled: the sampling signal was blocked"));
  CHECK_THAT(dump, Contains("(raw-sleeper in ") && Contains("waiting in pause") && Contains("raw_sleeper"));
  CHECK_THAT(dump, Contains("(/bin/sleep) is not recorded: LD_PRELOAD was dropped"));
  kill(sleeper, SIGKILL);
  running.wait();
  const std::string warnings = recording.info().warnings();
  CHECK_THAT(warnings, Contains("waiting time is missing for 1 thread") && Contains("raw-sleeper"));
  CHECK_THAT(warnings, Contains("that ended before the collector looked"));
  CHECK_THAT(warnings, Contains("(masked) of odd_threads: the sampling signal was blocked"));
}

TEST_CASE("a deep stack gets whole samples with the right weight, for a bounded cost") {
  // Small frames leave nothing for an outline to save.
  const std::string frame_bytes = GENERATE("32", "2000");
  const std::string clock = GENERATE("auto", "timer");
  const Recording recording;
  std::istringstream truth(output_of(
      recording.record(program("deep_and_shallow", {frame_bytes, "1"}), {"-F", "5000", "--clock", clock})));
  double deep_seconds = 0;
  double shallow_seconds = 0;
  truth >> deep_seconds >> shallow_seconds;
  const ProfileInfo info = recording.info();
  CAPTURE(frame_bytes, clock, info.json);
  CHECK(info.complete_stacks > 0.99);
  // The program's clock includes the copying, which is in no sample.
  CHECK(info.sampled_cpu_seconds > 0.85 * info.cpu_seconds);
  const FoldedStacks folded = recording.folded();
  CHECK(folded.seconds("shallow_work") == Approx(shallow_seconds).epsilon(0.15));
  CHECK(folded.seconds("main;descend;deep_work") == Approx(deep_seconds).epsilon(0.2));
  if (frame_bytes == "32") CHECK_THAT(info.warnings(), Contains("deep stacks got fewer samples"));
}

}  // namespace
}  // namespace prof::test
