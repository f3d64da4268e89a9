// Blocks are followed across threads, processes and stacks, and no lost sample makes a leak.
#include <catch2/catch.hpp>
#include <csignal>

#include "tests/heap/heap_run.h"

namespace prof::test {
namespace {

constexpr double kFilledBytes = 100 * 1000;  // by each fill_ function of scenes.c

Invocation scene(const std::string& name) { return {.arguments = {heap_program("scenes"), name}}; }

void check_scenes(const std::vector<std::string>& names) {
  for (const std::string& program : {heap_program("scenes"), heap_program("scenes_musl")}) {
    if (skipped_without_file(program)) return;
    for (const std::string& name : names) {
      CAPTURE(program, name);
      check_exact(record_every_allocation({.arguments = {program, name}}));
    }
  }
}

TEST_CASE("a free counts on any thread, and in the last TLS destructor") {
  check_scenes({"other_thread", "ended_thread", "tls_destructor"});
}

TEST_CASE("a child's frees leave its parent's blocks alone, unless they share the heap") {
  check_scenes({"forked", "raw_fork", "vforked"});
}

TEST_CASE("an exec frees every block, unless it fails") { check_scenes({"replaced", "failed_exec"}); }

TEST_CASE("a signal handler and a coroutine with 2 KB of stack may allocate") {
  check_scenes({"signal_handler", "small_stack"});
}

TEST_CASE("recording the heap uses none of the program's data limit, and touches none of its blocks") {
  check_scenes({"data_limit", "large_calloc"});
}

TEST_CASE("a thread that is not sampled has its frees followed and its allocations counted as lost") {
  const HeapRun run = record_every_allocation(scene("hidden_thread"));
  check_exact(run);
  const auto lost = static_cast<double>(run.counter(kLostHeapBytesCounter));
  CHECK(run.figure("allocated", "fill_second").value + lost >= kFilledBytes);
}

TEST_CASE("a killed program's profile has what was live") {
  const HeapRun run = record_every_allocation(scene("killed"));
  check_exact(run, 128 + SIGKILL);
  CHECK(run.figure("live", "fill_third").value == kFilledBytes);
  CHECK(run.profile.processes.at(0).ending == Ending::killed);
}

TEST_CASE("a block keeps the labels of its allocation") {
  const HeapRun run = record_every_allocation(scene("labelled"));
  const auto bytes = [&](const std::string& metric, const std::string& label) {
    return analysis::heap_total(run.profile, {.metric = metric, .functions = {"fill_*"}, .labels = {label}})
        .value;
  };
  CHECK(bytes("allocated", "request=freed") == kFilledBytes);
  CHECK(bytes("leaked", "request=freed") == 0);
  CHECK(bytes("leaked", "request=kept") == kFilledBytes);
  CHECK(bytes("allocated", "request") == 2 * kFilledBytes);
}

TEST_CASE("with the collector stopped, the program goes on and nothing leaks falsely") {
  const Recording recording;
  RunningProgram collector(recording.record(scene("flood"), {"-q", "--heap", "--heap-interval", "1"}));
  collector.wait_for_output("fill_first");
  REQUIRE(kill(collector.pid(), SIGSTOP) == 0);
  recording.folder().write("go", "");
  collector.wait_for_output("ok\n");
  REQUIRE(kill(collector.pid(), SIGCONT) == 0);

  const HeapRun run = finish_run(recording, collector.wait());
  check_exact(run);
  CHECK(run.figure("leaked", "overflow_ring").value == 0);
  CHECK_THAT(run.warnings(), Catch::Contains("heap"));
  const analysis::Estimate flood = run.figure("allocated", "overflow_ring");
  CHECK(flood.variance > 0);
  CHECK(flood.value + static_cast<double>(run.counter(kLostHeapBytesCounter)) ==
        Approx(300000.0 * 65536).epsilon(0.25));
}

}  // namespace
}  // namespace prof::test
