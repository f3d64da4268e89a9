// Imitations of processors, kernels and C libraries that this machine does not have.
#include <linux/seccomp.h>
#include <sys/personality.h>
#include <sys/syscall.h>

#include <sstream>

#include "tests/coverage/coverage.h"

namespace prof::test {
namespace {

TEST_CASE("kernel time is found where system calls leave rcx and r11 alone") {
  const Recording recording;
  const Invocation traced = program("fred_entry_x86_64", {workload_path("kernel_half"), "syscalls", "1.5"});
  const Outcome outcome = run(recording.record(traced));
  if (skipped(outcome, traced)) return;
  std::istringstream lines(outcome.out);
  std::map<std::string, double> truth;
  for (std::string name; lines >> name;) lines >> truth[name];
  REQUIRE(truth.size() == 2);
  const FoldedStacks folded = recording.folded();
  for (const auto& [name, seconds] : truth) {
    CAPTURE(name, folded);
    CHECK(folded.seconds(name) == Approx(seconds).margin(0.2));
  }
}

TEST_CASE("a kernel whose timers can interrupt a system call gets a warning") {
  const bool old = GENERATE(false, true);
  const Recording recording;
  Invocation invocation{.arguments = {"true"}};
  if (old) invocation.before_exec = [] { personality(UNAME26); };
  output_of(recording.record(invocation));
  CHECK((recording.info().warnings().find("EINTR") != std::string::npos) == old);
}

TEST_CASE("a program that pidfd_spawn starts is recorded or listed") {
  const Recording recording;
  CHECK(output_of(recording.record(program("spawns_with_pidfd"))) == "ok\n");
  const ProfileInfo info = recording.info();
  CHECK(info.processes == 2);
  REQUIRE(info.unprofiled.size() == 1);
  CHECK(info.unprofiled[0].path == "/bin/echo");
}

TEST_CASE("an inherited filter that kills for reading another process costs no stack") {
  const uint32_t call = GENERATE(SYS_process_vm_readv, SYS_process_vm_writev);
  const Recording recording;
  output_of(recording.record({.arguments = {workload_path("periodic_loop"), "7000", "0.2"},
                              .before_exec = [=] { filter_call(call, SECCOMP_RET_KILL_PROCESS); }}));
  CHECK(recording.folded().share("main") > 0.8);
}

TEST_CASE("an inherited filter that kills for mincore, as systemd's does, leaves coroutines their stacks") {
  const Recording recording;
  output_of(recording.record({.arguments = {build_path("tests/programs/coroutines")},
                              .before_exec = [] { filter_call(SYS_mincore, SECCOMP_RET_KILL_PROCESS); }}));
  CHECK(recording.info().complete_stacks > 0.9);
}

TEST_CASE("a stopped collector leaves the user room to pass descriptors") {
  const Recording recording;
  Invocation invocation = program("passes_descriptors");
  invocation.ordinary_user = true;
  CHECK(output_of(recording.record(invocation)) == "ok\n");
  CHECK_THAT(recording.info().warnings(), Contains("could not join"));
}

}  // namespace
}  // namespace prof::test
