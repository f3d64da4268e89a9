// Stacks of real programs and language runtimes, under `prof record`.
#include <catch2/catch.hpp>
#include <filesystem>

#include "collector/unwinding/cpu.h"
#include "tests/support/product.h"
#include "tests/support/skip.h"

namespace prof::test {
namespace {

// Lower than what they reach, since a short run on the timer clock has only a hundred samples.
constexpr double kLeastComplete = 0.95;

std::string runtime_source(const std::string& name) {
  return source_path("tests/unwinding/runtimes/" + name);
}

FoldedStacks complete_stacks_of(const Recording& recording) {
  const ProfileInfo info = recording.info();
  INFO(info.json);
  CHECK(info.complete_stacks >= kLeastComplete);
  return recording.folded();
}

FoldedStacks record_complete_stacks(const Recording& recording, const std::vector<std::string>& command) {
  output_of(recording.record({.arguments = command}));
  return complete_stacks_of(recording);
}

// Generated code can be read only while its process lives, and a sanitized collector falls behind. So the
// program prints a line after its work, and then waits for its file "stay" to go.
FoldedStacks record_complete_jit_stacks(const Recording& recording, const std::vector<std::string>& command) {
  const std::string stay = recording.folder().write("stay", "");
  RunningProgram program(recording.record({.arguments = command}));
  program.wait_for_output("\n");
  // The collector answers once it has caught up.
  REQUIRE(eventually([&] { return run_prof({"dump", std::to_string(program.pid())}).status == 0; }));
  std::filesystem::remove(stay);
  const Outcome outcome = program.wait();
  INFO(outcome);
  REQUIRE(outcome.status == 0);
  return complete_stacks_of(recording);
}

void check_against_other_walkers(const Recording& recording, const std::vector<std::string>& command) {
  const Outcome outcome = run(recording.record({.arguments = command}, {"--check-unwind"}));
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  CHECK_THAT(outcome.err, Catch::Contains(" 0 suspect"));
  CHECK_THAT(outcome.err, Catch::Contains(" same in all") && !Catch::Contains(" 0 same in all"));
  CHECK(recording.info().complete_stacks >= kLeastComplete);
}

TEST_CASE("all but one in a thousand of sqlite's stacks are complete") {
  if (skipped_without({"sqlite3"})) return;
  const Recording recording;
  const std::string query = ".read " + source_path("tests/workloads/sort_query.sql");
  // Enough samples on any clock that a single odd one does not decide it.
  int64_t samples = 0;
  double complete = 0;
  while (samples < 2000) {
    output_of(recording.record({.arguments = {"sqlite3", ":memory:", query}}));
    const ProfileInfo info = recording.info();
    REQUIRE(info.samples > 100);
    samples += info.samples;
    complete += info.complete_stacks * static_cast<double>(info.samples);
  }
  INFO(recording.info().json);
  CHECK(complete >= 0.999 * static_cast<double>(samples));
}

TEST_CASE("the threads of xz have stacks that the other walkers confirm") {
  if (skipped_without({"xz"})) return;
  const Recording recording;
  const std::string input = recording.folder().write("input", read_text(prof_path()).substr(0, 1 << 20));
  check_against_other_walkers(recording, {"xz", "-T2", "--block-size=256k", input});
}

TEST_CASE("Ruby, with its fibers and GMP, has stacks that the other walkers confirm") {
  if (skipped_without({"ruby"})) return;
  check_against_other_walkers(Recording(), {"ruby", runtime_source("busy.rb"), "0.5"});
}

TEST_CASE("a Rust program has stacks that the other walkers confirm") {
  if (skipped_without({"rustc"})) return;
  const Recording recording;
  const std::string program = recording.folder() / "busy";
  output_of({.arguments = {"rustc", "-Copt-level=1", "-o", program, runtime_source("busy.rs")}});
  check_against_other_walkers(recording, {program, "40"});
  CHECK(recording.folded().share("busy::count_words") > 0.5);
}

TEST_CASE("node's stacks pass through its generated code and builtins") {
  if (skipped_without({"node"})) return;
  const FoldedStacks folded = record_complete_jit_stacks(
      Recording(), {"node", "--perf-basic-prof", runtime_source("busy.js"), "0.8"});
  INFO(folded);
  CHECK(folded.has("_start;node::Start;fibonacci;fibonacci"));
}

TEST_CASE("Java's stacks pass through its interpreter and compiled methods") {
  if (skipped_without({"javac"})) return;
  const char* frames = GENERATE("-XX:+PreserveFramePointer", "-XX:-PreserveFramePointer");
  const Recording recording;
  output_of({.arguments = {"javac", "-d", recording.folder().path(), runtime_source("Busy.java")}});
  const FoldedStacks folded = record_complete_jit_stacks(
      recording, {"java", frames, "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit", "Busy", "80"});
  INFO(folded);
  CHECK(folded.has("JavaMain;Interpreter;Busy.fibonacci;Busy.fibonacci"));
  CHECK(folded.seconds("[truncated]") == 0);
}

TEST_CASE("a cgo program shows its Go functions, and the goroutine that called C") {
  if (skipped_without({"go"})) return;
  const Recording recording;
  const std::string program = recording.folder() / "busy";
  output_of({.arguments = {"go", "build", "-o", program, runtime_source("busy.go")}});
  output_of(recording.record({.arguments = {program, "0.6"}}));
  const FoldedStacks folded = recording.folded();
  INFO(folded);
  REQUIRE(folded.share("main.fibonacci") > 0.1);
  REQUIRE(folded.share("spin_in_c") > 0.1);
  CHECK(folded.seconds("runtime.goexit;runtime.main;main.main;main.fibonacci") >
        0.9 * folded.seconds("main.fibonacci"));
  // On AArch64 the switch of stacks keeps no frame pointer.
  const std::string caller =
      unwinding::kHasLinkRegister ? "[truncated]" : "runtime.goexit;main.main;runtime.cgocall";
  CHECK(folded.seconds(caller + ";runtime.asmcgocall*;spin_in_c") == folded.seconds("spin_in_c"));
}

TEST_CASE("OpenSSL's cipher kernels have whole stacks") {
  if (skipped_without({"openssl"})) return;
  const Recording recording;
  record_complete_stacks(recording,
                         {"openssl", "speed", "-seconds", "1", "-bytes", "16384", "-evp", "aes-128-gcm"});
}

TEST_CASE("LuaJIT's interpreter has whole stacks, and its traces have their native callers") {
  if (skipped_without({"luajit"})) return;
  record_complete_stacks(Recording(), {"luajit", "-joff", runtime_source("busy.lua"), "0.4"});
  const Recording recording;
  output_of(recording.record({.arguments = {"luajit", runtime_source("busy.lua"), "0.4"}}));
  const FoldedStacks folded = recording.folded();
  INFO(folded);
  REQUIRE(folded.share("[unnamed JIT code]") > 0.2);
  CHECK(folded.seconds("__libc_start_main;[unnamed JIT code]") == folded.seconds("[unnamed JIT code]"));
}

TEST_CASE("the code that PCRE2 generates for grep has its native callers") {
  const Recording recording;
  std::string text;
  while (text.size() < 8 << 20) text += "static int example(int first, char second) { return first + 1; }\n";
  const std::string input = recording.folder().write("input", text);
  output_of(
      recording.record({.arguments = {"grep", "-vcP", R"((\w+)\s+(\w+)\s*\(.*\)\s*;|[a-e]+\d{3})", input}}));
  const FoldedStacks folded = recording.folded();
  INFO(folded);
  REQUIRE(folded.share("[unnamed JIT code]") > 0.2);
  CHECK(folded.seconds("__libc_start_main;[unnamed JIT code]") == folded.seconds("[unnamed JIT code]"));
}

TEST_CASE("CPython's stacks pass through its trampolines") {
  const std::string fetched = source_path("tests/python3.12/bin/python3.12");
  const auto has_trampolines = [](const std::string& python) {
    return run({.arguments = {"env", python, "-c", "from sys import activate_stack_trampoline"}}).status == 0;
  };
  std::string python = "python3";
  if (!has_trampolines(python)) python = file_exists(fetched) ? fetched : "python3.12";
  if (!has_trampolines(python)) {
    return skip("needs CPython 3.12 or later: put it in PATH, or install micromamba and run scripts/test");
  }
  // With the interpreter's frames read, those would stand in for the trampolines'.
  const Recording recording;
  output_of(recording.record({.arguments = {python, "-X", "perf", runtime_source("busy.py"), "0.6"}},
                             {"--no-interpreters"}));
  const FoldedStacks folded = complete_stacks_of(recording);
  INFO(folded);
  CHECK(folded.has("_start;py::outer_loop;py::fibonacci;py::fibonacci"));
}

}  // namespace
}  // namespace prof::test
