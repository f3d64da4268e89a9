// Descendants that can be profiled and those that cannot, and company in LD_PRELOAD.
#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <catch2/catch.hpp>

#include "preload/shared/cpu.h"
#include "tests/end_to_end/subject.h"
#include "tests/support/leftovers.h"
#include "tests/support/skip.h"
#include "tests/support/strings.h"

namespace prof::test {
namespace {

// Builds a program that prints "hello" and exits with 4; false where the toolchain is missing.
bool build_greeter(const TempFolder& folder, std::vector<std::string> compiler) {
  compiler.insert(compiler.end(), {"-xc", "-", "-o", folder / "greeter"});
  const Outcome built =
      run({.arguments = compiler,
           .input = R"(int puts(const char*); void exit(int); int main() { puts("hello"); exit(4); })"});
  const std::string command = compiler[0] + " " + compiler[1];
  if (built.status != 0) {
    skip("cannot build a program with " + command + ": " + built.err);
    return false;
  }
  const int status = run({.arguments = {folder / "greeter"}}).status;
  if (status != 4 && compiler[1] == "-m32") {
    skip_for_machine("the kernel runs no 32-bit programs");
    return false;
  }
  REQUIRE(status == 4);
  return true;
}

// It is the loader's name that tells, so ours under uClibc's name will do.
bool build_greeter_for_other_libc(const TempFolder& folder) {
  Dl_info loader{};
  REQUIRE(dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &loader) !=
          0);  // NOLINT(performance-no-int-to-ptr)
  const std::string name = folder / "ld-uClibc.so.0";
  REQUIRE(symlink(loader.dli_fname, name.c_str()) == 0);
  return build_greeter(folder, {"cc", "-Wl,--dynamic-linker=" + name});
}

std::string reason_for(const ProfileInfo& info, const std::string& program) {
  for (const auto& entry : info.unprofiled) {
    if (entry.path.ends_with(program)) return entry.reason;
  }
  return "not listed in " + info.json;
}

// Runs ./greeter twice from a shell. It must behave as ever, and be listed and warned of once.
void check_greeter_unprofiled(const Recording& recording, const std::string& reason,
                              bool ordinary_user = false) {
  const Outcome outcome = run(recording.record({.arguments = {"sh", "-c", "./greeter; ./greeter; echo $?"},
                                                .environment = {{"GITHUB_ACTIONS", "true"}},
                                                .ordinary_user = ordinary_user}));
  CAPTURE(outcome);
  CHECK(outcome.out == "hello\nhello\n4\n");
  CHECK_THAT(outcome.err, !Catch::Contains("ld.so"));
  size_t warnings = 0;
  for (const auto& line : split_at(outcome.err, '\n')) {
    if (line.starts_with("::warning") && occurrences(line, "greeter") > 0) ++warnings;
  }
  CHECK(warnings == 1);
  const ProfileInfo info = recording.info();
  CHECK(info.unprofiled.size() == 1);
  CHECK_THAT(reason_for(info, "greeter"), Catch::Contains(reason) && !Catch::StartsWith("not listed"));
}

bool can_grant_privileges(const TempFolder& folder) {
  struct statvfs volume {};
  if (geteuid() == 0 && statvfs(folder.path().c_str(), &volume) == 0 && (volume.f_flag & ST_NOSUID) == 0)
    return true;
  skip_for_machine("needs root, and a /tmp that honours set-user-ID");
  return false;
}

TEST_CASE("a whole process tree lands in one profile") {
  const bool preloaded = GENERATE(false, true);
  const Recording recording;
  const Invocation tree = shell(R"("$1" compute 40 & sh -c '"$0" secret x' "$1" | cat; wait)");
  output_of(preloaded ? recording.preload(tree) : recording.record(tree));
  const FoldedStacks folded = recording.folded();
  CAPTURE(preloaded, folded);
  CHECK(folded.has("main;compute;burn"));
  CHECK(folded.has("main;keep_secret;burn"));
  CHECK(recording.info().unprofiled.empty());
  CHECK(names_in(recording.folder().path()) == std::vector<std::string>{"recording.prof"});
}

TEST_CASE("a static descendant runs and is listed") {
  const Recording recording;
  if (build_greeter(recording.folder(), {"cc", "-static"})) check_greeter_unprofiled(recording, "static");
}

TEST_CASE("a static position-independent descendant runs and is listed") {
  const Recording recording;
  if (build_greeter(recording.folder(), {"cc", "-static-pie"})) check_greeter_unprofiled(recording, "static");
}

TEST_CASE("a 32-bit descendant runs and is listed") {
  if (shared::kElfMachine != EM_X86_64) return skip_for_machine("the compiler has no 32-bit mode");
  const Recording recording;
  // Without the start files, since their package, gcc-multilib, conflicts with Debian's cross compilers.
  if (build_greeter(recording.folder(),
                    {"cc", "-m32", "-nostdlib", "-Wl,-emain,--no-as-needed,-l:libc.so.6"}))
    check_greeter_unprofiled(recording, "32-bit");
}

TEST_CASE("a descendant with another C library runs and is listed") {
  const Recording recording;
  if (build_greeter_for_other_libc(recording.folder())) check_greeter_unprofiled(recording, "libc");
}

TEST_CASE("a set-user-ID descendant runs and is listed") {
  const Recording recording;
  if (!can_grant_privileges(recording.folder()) || !build_greeter(recording.folder(), {"cc", "-O"})) return;
  const std::string greeter = recording.folder() / "greeter";
  REQUIRE(chown(greeter.c_str(), 65533, 65533) == 0);
  REQUIRE(chmod(greeter.c_str(), 04755) == 0);
  check_greeter_unprofiled(recording, "set", true);
}

TEST_CASE("a descendant with file capabilities runs and is listed") {
  const Recording recording;
  if (!can_grant_privileges(recording.folder()) || !build_greeter(recording.folder(), {"cc", "-O"})) return;
  if (skipped_without({"setcap"})) return;
  if (run({.arguments = {"setcap", "cap_net_bind_service+p", recording.folder() / "greeter"}}).status != 0) {
    return skip_for_machine("cannot set file capabilities");
  }
  check_greeter_unprofiled(recording, "capabilities", true);
}

TEST_CASE("a script whose interpreter cannot take the preload runs and is listed") {
  const Recording recording;
  if (!build_greeter_for_other_libc(recording.folder())) return;
  const std::string script = recording.folder().write("script", "#!" + recording.folder() / "greeter" + "\n");
  REQUIRE(chmod(script.c_str(), 0755) == 0);
  CHECK(output_of(recording.record({.arguments = {"sh", "-c", "./script; echo $?"}})) == "hello\n4\n");
  CHECK(recording.info().unprofiled.size() == 1);
}

TEST_CASE("a program under Valgrind has no errors of ours, and is listed") {
  if (!is_installed("valgrind")) return skip("Valgrind is not installed");
  const Recording recording;
  const Outcome outcome = run(recording.record(shell(R"(valgrind -q --error-exitcode=9 "$1" compute 100)")));
  CAPTURE(outcome);
  CHECK(outcome.status == 0);
  CHECK(recording.info().unprofiled.size() == 1);
}

TEST_CASE("an empty profile explains itself") {
  const Recording recording;
  if (!build_greeter(recording.folder(), {"cc", "-static"})) return;
  const Outcome outcome = run(recording.record({.arguments = {"./greeter"}}));
  CHECK(outcome.status == 4);
  CHECK_THAT(outcome.err, Catch::Contains("static"));
  CHECK_THAT(run_prof({"report", recording.file()}).out, Catch::Contains("static"));
}

TEST_CASE("a cleared environment stays cleared, unless the preload is asked for") {
  const Recording recording;
  const Invocation program = shell(R"(env -i /usr/bin/env; env -i "$1" compute 40 >/dev/null)");
  SECTION("by default") {
    CHECK(output_of(recording.record(program)).empty());
    CHECK_THAT(reason_for(recording.info(), "subject"), Catch::Contains("environment"));
    CHECK_FALSE(recording.folded().has("compute"));
  }
  SECTION("asked") {
    output_of(recording.record(program, {"--restore-preload"}));
    CHECK(recording.info().unprofiled.empty());
    CHECK(recording.folded().has("main;compute;burn"));
  }
}

TEST_CASE("an allocator already in LD_PRELOAD is kept") {
  const Recording recording;
  Invocation program = shell(R"(grep -q libjemalloc /proc/self/maps && "$1" compute 40)");
  program.environment["LD_PRELOAD"] = "libjemalloc.so.2";
  if (run(program).status != 0) {
    skip("jemalloc is not installed");
    return;
  }
  const bool preloaded = GENERATE(false, true);
  output_of(preloaded ? recording.preload(program) : recording.record(program));
  CHECK(recording.folded().has("main;compute;burn"));
}

TEST_CASE("inside another recording, prof record takes its own command and leaves the rest") {
  const Recording outer;
  Invocation program = shell(R"("$2" record -o inner.prof -- "$1" compute 60 && "$1" secret x)");
  program.arguments.push_back(prof_path());
  output_of(outer.record(program));
  const FoldedStacks inside = folded_of(outer.folder() / "inner.prof");
  CHECK(inside.has("main;compute;burn"));
  CHECK_FALSE(inside.has("keep_secret"));
  CHECK(outer.folded().has("main;keep_secret;burn"));
}

TEST_CASE("a child that outlives the command does not hold up the shell") {
  const bool preloaded = GENERATE(false, true);
  const Recording recording;
  const Invocation program = subject({"outlive", recording.folder() / "stop"});
  const Outcome outcome = run(preloaded ? recording.preload(program) : recording.record(program));
  CAPTURE(preloaded, outcome);
  CHECK(outcome.status == 0);
  CHECK(recording.folded().has("main;warm_up;burn"));
  CHECK_FALSE(processes_using(recording.folder()).empty());
  recording.folder().write("stop", "");
  CHECK(eventually([&] { return processes_using(recording.folder()).empty(); }));
}

}  // namespace
}  // namespace prof::test
