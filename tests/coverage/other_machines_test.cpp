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

TEST_CASE("a program with an old glibc runs without the preload, and is listed") {
  const Recording recording;
  const TempFolder& folder = recording.folder();
  // This loader is the whole program. It exits with the number of variables that start with "LD_P".
  const std::string loader = folder.write("loader.c", R"(
    __attribute__((used)) static void start(char** stack) {
      long count = 0;
      for (char** entry = stack + (long)stack[0] + 2; *entry; ++entry) count += *(int*)*entry == 0x505f444c;
      __asm__ volatile("syscall" : : "a"(231), "D"(count));
    }
    __asm__(".globl _start\n_start: mov %rsp, %rdi\ncall start");)");
  const std::string versions = folder.write("versions", "GLIBC_2.2.5 {}; GLIBC_PRIVATE { _start; };");
  output_of({.arguments = {"cc", "-shared", "-fPIC", "-nostdlib", "-fno-stack-protector", "-Wl,-e,_start",
                           "-Wl,--version-script=" + versions, loader, "-o", folder / "ld-old.so"}});
  output_of({.arguments = {"cc", folder.write("app.c", "int main(void) { return 9; }"), "-o", folder / "app",
                           "-Wl,--dynamic-linker=" + folder / "ld-old.so"}});
  using Words = std::vector<std::string>;
  const Words command = GENERATE(Words{"./app"}, Words{"sh", "-c", "./app"}, Words{"env", "./ld-old.so"});
  CHECK(run(recording.record({.arguments = command})).status == 0);
  const ProfileInfo info = recording.info();
  REQUIRE(info.unprofiled.size() == 1);
  CHECK_THAT(info.unprofiled[0].reason, Contains("older than 2.34"));
}

TEST_CASE("an inherited filter that kills for reading another process costs no stack") {
  const uint32_t call = GENERATE(SYS_process_vm_readv, SYS_process_vm_writev);
  const Recording recording;
  output_of(recording.record({.arguments = {workload_path("periodic_loop"), "7000", "0.2"},
                              .before_exec = [=] { filter_call(call, SECCOMP_RET_KILL_PROCESS); }}));
  CHECK(recording.folded().share("main") > 0.8);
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
