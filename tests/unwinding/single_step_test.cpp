#include <catch2/catch.hpp>

#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/support/skip.h"
#include "tests/unwinding/cpu.h"
#include "tests/unwinding/single_stepper.h"

namespace prof::test {
namespace {

using Words = std::vector<std::string>;

// Steps from the entry point to the exit, and requires that no stack is wrong. Nothing if it cannot be done.
std::optional<StepResult> step_through(const std::string& source, const Words& flags,
                                       const std::string& way = "", const StepOptions& options = {},
                                       const std::string& compiler = "gcc") {
  if (!Tracee::allowed()) {
    skip_for_machine("ptrace is forbidden");
    return std::nullopt;
  }
  const TempFolder folder;
  Tracee tracee({build_target(folder, source, flags, compiler), way});
  tracee.run_to_entry_point();
  StepResult result = single_step(tracee, options);
  INFO(result);
  CHECK(result.steps > 300);
  CHECK(result.running.wrong.empty());
  CHECK(result.waiting.wrong.empty());
  return result;
}

void check_all_complete(const std::optional<StepResult>& result) {
  if (!result) return;
  INFO(*result);
  CHECK(result->running.truncated.empty());
  CHECK(result->running.with_gap.empty());
}

void check_truncated_at_most(const std::optional<StepResult>& result, size_t steps) {
  if (!result) return;
  INFO(*result);
  CHECK(result->running.truncated_steps() <= steps);
}

TEST_CASE("every instruction of lazy binding, the vDSO, a handler, start-up and exit has the right stack") {
  const auto result = step_through("ordinary.c", {"-Wl,-z,lazy"});
  if (!result) return;
  check_all_complete(result);
  CHECK(result->handlers == 1);
  CHECK(result->modules.contains("[vdso]"));
  CHECK(result->modules.contains(kLoaderName));
  CHECK(result->frames_walked < result->frames / 2);
}

TEST_CASE("every instruction has the right stack in lld's layout, whose PLT has no unwind information") {
  if (!is_installed("ld.lld")) return skip("lld is not installed");
  check_all_complete(step_through("ordinary.c", {"-fuse-ld=lld", "-Wl,-z,lazy"}));
}

TEST_CASE("every instruction has the right stack where branches are checked and return addresses signed") {
  Words flags = kHardeningFlags;
  flags.emplace_back("-Wl,-z,lazy");
  check_all_complete(step_through("ordinary.c", flags));
}

TEST_CASE("every instruction of clang's code has the right stack") {
  if (skipped_without({"clang"})) return;
  const char* frames = GENERATE("-fno-omit-frame-pointer", "-fomit-frame-pointer");
  // For AArch64, clang 14 describes a prologue only at its end. No return shows the way out of that of main.
  check_truncated_at_most(step_through("ordinary.c", {frames, "-Wl,-z,now"}, "", {}, "clang"),
                          unwinding::kHasLinkRegister ? 2 : 0);
}

TEST_CASE("every instruction has the right stack in gold's layout, without PIE") {
  if (!is_installed("ld.gold")) return skip("gold is not installed");
  check_all_complete(step_through("ordinary.c", {"-fuse-ld=gold", "-no-pie", "-Wl,-z,now"}));
}

TEST_CASE("every instruction has the right stack with only a compressed .debug_frame") {
  check_all_complete(step_through(
      "ordinary.c", {"-g", "-gz", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-Wl,-z,now"}));
}

TEST_CASE("compiled code without any unwind information is followed by its instructions") {
  const auto result =
      step_through("ordinary.c", {"-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-Wl,-z,now"});
  // Nothing leads out of main, which never returns and keeps no frame pointer.
  if (!result) return;
  INFO(*result);
  CHECK(result->frames > 3 * result->steps);
}

TEST_CASE("the frame pointer of a waiting thread is recovered") {
  const char* optimisation = GENERATE("-O0", "-O2");
  const auto result = step_through("ordinary.c", {optimisation, "-fno-omit-frame-pointer", "-Wl,-z,now"});
  if (!result) return;
  check_all_complete(result);
  INFO(*result);
  size_t truncated = 0;
  for (const auto& [place, count] : result->waiting.truncated)
    truncated += place.starts_with("target") && !place.ends_with("link register not recoverable") ? count : 0;
  // Those that remain are in a realigning prologue and epilogue, where no thread waits.
  CHECK(truncated < 20);
}

TEST_CASE("the caller of a leaf is found from the stack pointer and program counter alone") {
  if (!Tracee::allowed()) return skip_for_machine("ptrace is forbidden");
  const TempFolder folder;
  Tracee tracee({build_target(folder, "system_call.c", {"-Wl,-z,now"})});
  tracee.run_to_entry_point();
  const StepResult result = single_step(tracee);
  INFO(result);
  CHECK(result.running.wrong.empty());
  CHECK(result.waiting.wrong.empty());
  CHECK(result.system_calls >= 4);
  // Nothing on the stack says which function a pointer led to.
  CHECK(result.truncated_system_calls == (unwinding::kHasLinkRegister ? 1 : 0));
}

TEST_CASE("assembly, generated code and CPython's trampoline have the right stack at every instruction") {
  check_all_complete(step_through(PROF_CPU "/assembly.c", {"-Wl,-z,now"}));
}

#if defined(__x86_64__)
TEST_CASE("no instruction of the known oddities has a wrong stack") {
  const auto result = step_through("x86_64/oddities.S", {"-nostdlib", "-static"});
  if (!result) return;
  INFO(*result);
  // In and under the call that never returns.
  CHECK(result->running.truncated_steps() <= 6);
  // In opaque code, and where generated code is moving a return address.
  CHECK(result->running.with_gap.size() <= 16);
}

TEST_CASE("old return addresses never become the callers of generated code that cannot be unwound") {
  const char* frames = GENERATE("-fomit-frame-pointer", "-fno-omit-frame-pointer", "-O0");
  const auto result = step_through("x86_64/opaque.c", {frames, "-Wl,-z,now"});
  if (!result) return;
  INFO(*result);
  CHECK(result->running.truncated.empty());
  CHECK_FALSE(result->running.with_gap.empty());
}
#endif

TEST_CASE("GMP's assembly has the right stack at every instruction") {
  const auto result = step_through("big_numbers.c", {"-lgmp", "-Wl,-z,now"});
  check_all_complete(result);
}

TEST_CASE("a scratch stack is followed back to main") {
  check_all_complete(step_through("other_stacks.c", {"-Wl,-z,now"}, "scratch"));
}

TEST_CASE("a handler on an alternate stack is followed back to main") {
  const auto result = step_through("other_stacks.c", {"-Wl,-z,now"}, "signal");
  check_all_complete(result);
  if (result) CHECK(result->handlers == 1);
}

TEST_CASE("a ucontext coroutine ends at its own root") {
  constexpr size_t kSwitches = 4;
  check_truncated_at_most(step_through("other_stacks.c", {"-Wl,-z,now"}, "ucontext", {.coroutines = true}),
                          kSwitches * kStepsBetweenContexts);
}

TEST_CASE("a Boost.Context coroutine ends at its own root") {
  // On AArch64 the end of the first switch is about to return to a function's entry, which no call precedes.
  check_truncated_at_most(step_through("other_stacks.c", {"-DBOOST_CONTEXT", "-lboost_context", "-Wl,-z,now"},
                                       "", {.coroutines = true}),
                          unwinding::kHasLinkRegister ? 14 : 0);
}

TEST_CASE("both threads have the right stack just after clone") {
  if (!Tracee::allowed()) return skip_for_machine("ptrace is forbidden");
  const TempFolder folder;
  Tracee tracee({build_target(folder, "other_stacks.c", {"-pthread", "-Wl,-z,now"}), "thread"});
  tracee.run_to_entry_point();
  const StepResult parent = single_step(tracee, {.until_new_thread = true});
  REQUIRE(tracee.has_new_thread());
  tracee.switch_to_new_thread();
  const StepResult child = single_step(tracee, {.limit = 100});
  for (const StepResult& result : {parent, child}) {
    INFO(result);
    CHECK(result.running.wrong.empty());
    CHECK(result.running.truncated.empty());
  }
}

TEST_CASE("the loader's start-up code is a root") {
  if (!Tracee::allowed()) return skip_for_machine("ptrace is forbidden");
  Tracee tracee({"/bin/true"});
  const StepResult result = single_step(tracee, {.limit = 2000});
  INFO(result);
  CHECK(result.running.wrong.empty());
  CHECK(result.running.truncated.empty());
}

}  // namespace
}  // namespace prof::test
