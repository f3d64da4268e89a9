#include "collector/capture/exec_tracker.h"

#include <catch2/catch.hpp>

#include "collector/base/clock.h"

namespace prof::test {

using namespace capture;

namespace {

using shared::Obstacle;

ExpectedExec exec_of(pid_t pid, const char* path, Obstacle obstacle = Obstacle::none) {
  return {{.pid = pid, .obstacle = obstacle, .path = path}};
}

std::string unprofiled_in(const ExecTracker& tracker, bool running = false, int64_t now_ns = 0) {
  std::string text;
  for (const Unprofiled& program : tracker.unprofiled(now_ns, [&](pid_t) { return running; })) {
    text += program.path + ": " + program.reason + " x" + std::to_string(program.count) + ";";
  }
  return text;
}

TEST_CASE("a program that joins is not listed, whichever is told first") {
  ExecTracker tracker;
  tracker.expect(exec_of(10, "./script"), false);
  CHECK(tracker.join({10, "/bin/sh", 1}));
  CHECK_FALSE(tracker.join({11, "/bin/ls", 2}));
  tracker.expect(exec_of(11, "/bin/ls"), true);
  tracker.expect(exec_of(12, "/lib64/ld-linux-x86-64.so.2", Obstacle::statically_linked), false);
  tracker.join({12, "/bin/ls", 3});
  tracker.withdraw(tracker.expect(exec_of(13, "/missing"), false));
  CHECK(unprofiled_in(tracker).empty());
}

TEST_CASE("a program that never joins is listed once it has ended or had its time") {
  ExecTracker tracker;
  tracker.expect(exec_of(10, "slow"), false);
  CHECK(unprofiled_in(tracker, true).empty());
  CHECK(tracker.awaits_any(0, [](pid_t) { return true; }));
  CHECK(unprofiled_in(tracker, false) == "slow: did not join the recording x1;");
  CHECK(unprofiled_in(tracker, true, 60 * kSecondNs) == "slow: did not join the recording x1;");
}

TEST_CASE("a static program is listed for each run, even when it goes on to one that joins") {
  ExecTracker tracker;
  for (const pid_t pid : {10, 10, 0, 11})
    tracker.expect(exec_of(pid, "go", Obstacle::statically_linked), true);
  tracker.join({11, "/bin/ls", 1});
  CHECK(unprofiled_in(tracker, true) == "go: statically linked x4;");
}

TEST_CASE("only the count is kept of programs that ended long ago without joining") {
  ExecTracker tracker;
  for (const pid_t pid : {10, 11, 0}) tracker.expect(exec_of(pid, "go", Obstacle::statically_linked), true);
  const auto is_running = [](pid_t pid) { return pid == 10; };
  tracker.forget_old(kSecondNs, is_running);
  CHECK(tracker.pending_count() == 3);
  tracker.forget_old(60 * kSecondNs, is_running);
  CHECK(tracker.pending_count() == 1);
  CHECK(tracker.expects(10));
  CHECK(unprofiled_in(tracker) == "go: statically linked x3;");
}

TEST_CASE("spawns with one pid in several namespaces are each matched, and not with that pid of ours") {
  ExecTracker tracker;
  const auto spawn = [&](ProcessId caller, const char* path, Obstacle obstacle) {
    tracker.expect({{.pid = 2, .obstacle = obstacle, .path = path}, 1, caller, true}, true);
  };
  tracker.expect(exec_of(2, "ours"), false);
  spawn(0, "go", Obstacle::statically_linked);
  spawn(1, "ls", Obstacle::none);
  spawn(2, "ls", Obstacle::none);
  CHECK(tracker.join({100, "ls", 2, 2}));
  CHECK(tracker.join({101, "ls", 2, 2}));
  CHECK(unprofiled_in(tracker, false, 60 * kSecondNs) ==
        "go: statically linked x1;ours: did not join the recording x1;");
}

}  // namespace
}  // namespace prof::test
