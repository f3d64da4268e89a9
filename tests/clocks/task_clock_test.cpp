#include <linux/seccomp.h>
#include <sys/syscall.h>

#include <catch2/catch.hpp>

#include "collector/capture/thread_locator.h"
#include "tests/support/product.h"

namespace prof::test {

using namespace capture;

namespace {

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
