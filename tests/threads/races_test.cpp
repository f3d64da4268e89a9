// Each recording lasts past the first flush and several of the symbolizer's batches, so that the draining
// thread, the symbolizer's thread and the background writers are at work at once.
#include <fcntl.h>
#include <sys/stat.h>

#include <catch2/catch.hpp>

#include "tests/support/leftovers.h"
#include "tests/support/product.h"
#include "tests/support/skip.h"

namespace prof::test {
namespace {

// A collector that the library starts has no exit status to see, so the sanitizer reports to files.
class WatchedRecording : public Recording {
 public:
  // A shell script, to which the arguments are $1 and on.
  Invocation script(const std::string& text, std::vector<std::string> arguments = {}) const {
    arguments.insert(arguments.begin(), {"sh", "-ec", text, "sh"});
    return {.arguments = arguments, .environment = {{"TSAN_OPTIONS", "log_path=" + reports_ / "report"}}};
  }

  void check_no_race(const Outcome& outcome, int status = 0) const {
    CHECK(eventually([&] { return processes_using(folder()).empty(); }));
    for (const std::string& name : names_in(reports_.path())) FAIL_CHECK(read_text(reports_ / name));
    CAPTURE(outcome);
    REQUIRE(outcome.status == status);
  }

 private:
  TempFolder reports_;
};

std::string hard_program(const std::string& name) { return build_path("tests/programs/" + name); }
std::string plugin(const std::string& name) { return hard_program("libprogram_" + name + ".so"); }
std::string query() { return ".read " + source_path("tests/workloads/sort_query.sql"); }

TEST_CASE("the collector is built with ThreadSanitizer") {
  const Outcome outcome =
      run({.arguments = {prof_path(), "--version"}, .environment = {{"TSAN_OPTIONS", "help=1"}}});
  CHECK_THAT(outcome.err, Catch::Contains("flags for ThreadSanitizer"));
}

TEST_CASE("no race while native code with DWARF is recorded") {
  const bool preloaded = GENERATE(false, true);
  const WatchedRecording recording;
  const Invocation program =
      recording.script(R"("$1" & sqlite3 :memory: "$2"; wait $!)", {workload_path("many_threads"), query()});
  recording.check_no_race(run(preloaded ? recording.preload(program) : recording.record(program)));
  CHECK(recording.folded().has("sqlite3VdbeExec"));
}

TEST_CASE("no race while JIT code is recorded") {
  if (skipped_without({"node"})) return;
  const std::string perf_map_or_jitdump = GENERATE("--perf-basic-prof", "--perf-prof");
  const WatchedRecording recording;
  const Outcome outcome = run(recording.record(
      recording.script(R"(echo $$; exec node "$1" "$2" 1.5)",
                       {perf_map_or_jitdump, source_path("tests/unwinding/runtimes/busy.js")})));
  unlink(("/tmp/perf-" + std::to_string(std::stoi(outcome.out)) + ".map").c_str());
  recording.check_no_race(outcome);
  CHECK(recording.folded().has("fibonacci"));
}

TEST_CASE("no race while libraries are unloaded and deleted") {
  const WatchedRecording recording;
  const Invocation program =
      recording.script(R"(for round in 1 2 3; do "$1" "$2" "$3"; done; "$4" "$5")",
                       {hard_program("dlclose_reuse"), plugin("dlclose_reuse_1"), plugin("dlclose_reuse_2"),
                        hard_program("deleted_libraries"), plugin("deleted_libraries_1")});
  recording.check_no_race(run(recording.record(program)));
  CHECK(recording.folded().has("run_second;second_work"));
}

TEST_CASE("no race while the profile goes to a pipe and progress to a terminal") {
  const Descriptor terminal(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  REQUIRE((terminal && unlockpt(terminal.get()) == 0));
  const Descriptor screen(open(ptsname(terminal.get()), O_RDWR | O_NOCTTY | O_CLOEXEC));
  const WatchedRecording recording;
  REQUIRE(mkfifo(recording.file().c_str(), 0600) == 0);
  RunningProgram reader({.arguments = {"cat", recording.file()}});
  Invocation program = recording.script(R"(sleep 1; sqlite3 :memory: "$1")", {query()});
  program.before_exec = [&] { dup2(screen.get(), STDERR_FILENO); };
  recording.check_no_race(run(recording.record(program)));
  CHECK(folded_of(recording.folder().write("copy.prof", reader.wait().out)).has("sqlite3VdbeExec"));
}

TEST_CASE("no race while waits are recorded and dumped") {
  const WatchedRecording recording;
  RunningProgram running(recording.record(
      recording.script(R"(while [ ! -e stop ]; do sleep 0.1; done & "$1"; echo computed; wait)",
                       {hard_program("thread_shares")}),
      {"--wall"}));
  running.wait_for_output("computed");
  CHECK_THAT(run_prof({"dump", std::to_string(running.pid())}).out, Catch::Contains("waiting in"));
  recording.folder().write("stop", "");
  recording.check_no_race(running.wait());
  CHECK(recording.folded({"--metric", "wall"}).seconds() > recording.folded().seconds());
}

TEST_CASE("no race while segments rotate and are captured") {
  const WatchedRecording recording;
  const std::string folder = recording.folder() / "segments";
  RunningProgram running(
      recording.record(recording.script(R"(echo ready; while [ ! -e stop ]; do "$1" >/dev/null; done)",
                                        {hard_program("thread_shares")}),
                       {"-o", folder, "--rotate", "100ms", "--keep", "3"}));
  running.wait_for_output("ready");
  const std::string pid = std::to_string(running.pid());
  RunningProgram top({{prof_path(), "top", pid, "--wall"}});
  REQUIRE(eventually([&] { return !top.out().empty(); }));
  CHECK(run_prof({"capture", pid, "--last", "1m", "--for", "200ms", "-o", recording.file()}).status == 0);
  recording.folder().write("stop", "");
  CHECK(top.wait().status == 0);
  recording.check_no_race(running.wait());
  CHECK(recording.folded().seconds() > 0);
}

TEST_CASE("no race when a timeout ends the recording") {
  const WatchedRecording recording;
  const Invocation program = recording.script(R"(sqlite3 :memory: "$1"; exec sleep 100)", {query()});
  recording.check_no_race(run(recording.record(program, {"--timeout", "1.5"})), 124);
}

}  // namespace
}  // namespace prof::test
