#include <linux/seccomp.h>
#include <sys/syscall.h>

#include <catch2/catch.hpp>

#include <sstream>

#include "collector/capture/clocks/thread_locator.h"
#include "tests/support/product.h"
#include "tests/support/skip.h"

namespace prof::test {
namespace {

bool has_task_clock() {
  if (!perf_events_allowed()) skip("perf events are forbidden here");
  return perf_events_allowed();
}

// The program prints each function's name and true CPU seconds.
void check_true_shares(const Invocation& program, const std::vector<std::string>& options, double margin) {
  const Recording recording;
  std::istringstream lines(output_of(recording.record(program, options)));
  std::map<std::string, double> truth;
  double total = 0;
  for (std::string name; lines >> name; total += truth[name]) lines >> truth[name];
  REQUIRE(truth.size() >= 2);
  const FoldedStacks folded = recording.folded();
  for (const auto& [name, seconds] : truth) {
    CAPTURE(program.arguments, name, folded);
    CHECK(folded.share(name) == Approx(seconds / total).margin(margin));
  }
}

TEST_CASE("the task clock gives an ordinary user the rate asked for") {
  if (!has_task_clock()) return;
  const int hz = GENERATE(997, 5000);
  const Recording recording;
  output_of(
      recording.record({.arguments = {workload_path("periodic_loop"), "7000", "1"}, .ordinary_user = true},
                       {"-F", std::to_string(hz)}));
  const ProfileInfo info = recording.info();
  CHECK(info.clock == "perf+timer");
  CHECK(static_cast<double>(info.samples) / info.cpu_seconds == Approx(hz).epsilon(0.2));
}

TEST_CASE("samples stay in step with no loop") {
  if (!has_task_clock()) return;
  const std::string period_us = GENERATE("1003", "4000");
  check_true_shares({.arguments = {workload_path("periodic_loop"), period_us, "1.5"}}, {}, 0.07);
}

TEST_CASE("kernel time goes to the code that caused it") {
  if (!has_task_clock()) return;
  const std::string cause = GENERATE("syscalls", "faults");
  check_true_shares({.arguments = {workload_path("kernel_half"), cause, "2"}}, {}, 0.1);
}

TEST_CASE("the timer takes over where a filter fails or kills on perf_event_open") {
  Invocation program{.arguments = {workload_path("periodic_loop"), "7000", "0.3"}};
  program.refuse_perf_events = GENERATE(true, false);
  if (!program.refuse_perf_events)
    program.before_exec = [] { filter_call(SYS_perf_event_open, SECCOMP_RET_KILL_PROCESS); };
  const Recording recording;
  output_of(recording.record(program));
  const ProfileInfo info = recording.info();
  CHECK(info.clock == "timer");
  CHECK(info.sampled_cpu_seconds == Approx(info.cpu_seconds).epsilon(0.2));
  CHECK_THAT(info.json, Catch::Contains("perf events"));
}

TEST_CASE("a thread is located only in a process that joined") {
  RunningProgram other({.arguments = {"sleep", "60"}});
  CHECK(locate_thread({.pid = getpid(), .tid = gettid(), .joined_pid = getpid()}));
  CHECK(!locate_thread({.pid = getpid(), .tid = other.pid(), .joined_pid = getpid()}));
  CHECK(!locate_thread({.pid = other.pid(), .tid = other.pid(), .joined_pid = getpid()}));
  CHECK(!locate_thread({.pid = other.pid(), .tid = other.pid(), .region_inode = 1}));
}

}  // namespace
}  // namespace prof::test
