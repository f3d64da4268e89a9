#include "collector/capture/exec_tracker.h"

#include <catch2/catch.hpp>

#include "collector/base/clock.h"

namespace prof::test {
namespace {

using shared::Obstacle;

ExpectedExec exec_of(pid_t pid, const char* path, Obstacle obstacle = Obstacle::none) {
  return {{.pid = pid, .obstacle = obstacle, .path = path}};
}

std::string unprofiled_in(const ExecTracker& ledger, bool running = false, int64_t now_ns = 0) {
  std::string text;
  for (const Unprofiled& program : ledger.unprofiled(now_ns, [&](pid_t) { return running; })) {
    text += program.path + ": " + program.reason + " x" + std::to_string(program.count) + ";";
  }
  return text;
}

TEST_CASE("a program that joins is not listed, whichever is told first") {
  ExecTracker ledger;
  ledger.expect(exec_of(10, "./script"), false);
  CHECK(ledger.join(10, "/bin/sh", 1));
  CHECK_FALSE(ledger.join(11, "/bin/ls", 2));
  ledger.expect(exec_of(11, "/bin/ls"), true);
  ledger.expect(exec_of(12, "/lib64/ld-linux-x86-64.so.2", Obstacle::statically_linked), false);
  ledger.join(12, "/bin/ls", 3);
  ledger.withdraw(ledger.expect(exec_of(13, "/missing"), false));
  CHECK(unprofiled_in(ledger).empty());
}

TEST_CASE("a program that never joins is listed once it has ended or had its time") {
  ExecTracker ledger;
  ledger.expect(exec_of(10, "slow"), false);
  CHECK(unprofiled_in(ledger, true).empty());
  CHECK(ledger.awaits_any(0, [](pid_t) { return true; }));
  CHECK(unprofiled_in(ledger, false) == "slow: did not join the recording x1;");
  CHECK(unprofiled_in(ledger, true, 60 * kSecondNs) == "slow: did not join the recording x1;");
}

TEST_CASE("a static program is listed for each run, even when it goes on to one that joins") {
  ExecTracker ledger;
  for (const pid_t pid : {10, 10, 0, 11})
    ledger.expect(exec_of(pid, "go", Obstacle::statically_linked), true);
  ledger.join(11, "/bin/ls", 1);
  CHECK(unprofiled_in(ledger, true) == "go: statically linked x4;");
}

}  // namespace
}  // namespace prof::test
