// Real processes, which end in every way.
#include <fmt/format.h>
#include <linux/seccomp.h>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "preload/shared/kernel_abi.h"
#include "tests/support/product.h"
#include "tests/support/skip.h"

namespace prof::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;
using Texts = std::vector<std::string>;

constexpr size_t kChildrenOfAllWays = 15;

std::string ender() { return build_path("tests/endings/ender"); }

std::string built_ender(const Recording& recording, Texts compiler) {
  compiler.insert(compiler.end(),
                  {"-pthread", source_path("tests/endings/ender.c"), "-o", recording.folder() / "other"});
  output_of({.arguments = compiler});
  return recording.folder() / "other";
}

// Before Linux 6.15, a pidfd does not tell how its process ended.
Invocation on_older_kernel(Invocation invocation) {
  constexpr uint32_t kGetPidfdInfo = 0xc040ff0b;
  invocation.before_exec = [] {
    filter_call(SYS_ioctl, SECCOMP_RET_ERRNO | ENOTTY, uint32_t{kGetPidfdInfo}, 1);
  };
  return invocation;
}

// Before Linux 5.3.
Invocation without_pidfds(Invocation invocation) {
  invocation.before_exec = [] { filter_call(SYS_pidfd_open, SECCOMP_RET_ERRNO | ENOSYS); };
  return invocation;
}

nlohmann::json info_json(const Recording& recording) { return nlohmann::json::parse(recording.info().json); }

// Of each last image that has this among its arguments: "SIGSEGV", "3" or "unknown".
Texts endings_of(const nlohmann::json& info, const std::string& argument, size_t position = 1) {
  Texts endings;
  for (const auto& process : info["process_list"]) {
    if (process["arguments"].size() <= position || process["arguments"][position] != argument) continue;
    if (process["ending"] == "replaced") continue;
    endings.push_back(!process["signal"].is_null()      ? process["signal"].get<std::string>()
                      : !process["exit_code"].is_null() ? process["exit_code"].dump()
                                                        : "unknown");
  }
  return endings;
}

Outcome check(const Recording& recording, Texts options = {}) {
  options.insert(options.begin(), {"check", recording.file(), "--max-cpu", "100s"});
  return run_prof(options);
}

}  // namespace

TEST_CASE("a child's crash is seen in every way that its parent may wait") {
  const Recording recording;
  const Invocation program{.arguments = {ender(), "all", ender(), "segv"}};
  const auto [name, way] = GENERATE(table<std::string, int>(
      {{"this kernel", 0}, {"an older kernel", 1}, {"no pidfd", 2}, {"preloaded, with the timer", 3}}));
  INFO(name);
  Invocation preloaded = recording.preload(program);
  preloaded.environment["PROF_CLOCK"] = "timer";
  const std::array ways = {recording.record(program), on_older_kernel(recording.record(program)),
                           without_pidfds(recording.record(program)), on_older_kernel(preloaded)};
  REQUIRE(run(ways.at(way)).status == 0);
  const nlohmann::json info = info_json(recording);
  CHECK(endings_of(info, "segv") == Texts(kChildrenOfAllWays, "SIGSEGV"));
  CHECK(endings_of(info, "all") == Texts{"0"});
  CHECK(check(recording).status == 1);
}

TEST_CASE("each way to end gives its status, and only a crash gives an alert") {
  const Recording recording;
  const std::string script =
      "for how in exit _exit raw return term kill fine flush; do \"$0\" $how; done; true";
  REQUIRE(run(on_older_kernel(recording.record({.arguments = {"sh", "-c", script, ender()}}))).status == 0);
  const nlohmann::json info = info_json(recording);
  const std::map<std::string, std::string> expected = {
      {"exit", "3"},       {"_exit", "4"},      {"raw", "5"},  {"return", "6"},
      {"term", "SIGTERM"}, {"kill", "SIGKILL"}, {"fine", "0"}, {"flush", "SIGABRT"}};
  for (const auto& [how, ending] : expected) CHECK(endings_of(info, how) == Texts{ending});
  REQUIRE(info["alerts"].size() == 1);
  CHECK_THAT(info["alerts"][0], Catch::Matches(R"(ender flush \(pid \d+\) crashed with SIGABRT after .*)"));
}

TEST_CASE("the summary, the report and the page begin with the command's crash") {
  const Recording recording;
  const Outcome outcome = run(recording.record({.arguments = {ender(), "busy"}}));
  CHECK(outcome.signal == SIGSEGV);
  const auto first_line = [](const std::string& text) { return text.substr(0, text.find('\n')); };
  const auto tells_of_crash = Catch::Matches(".*crashed with SIGSEGV.*its last sample was in last_work");
  CHECK_THAT(first_line(outcome.err), tells_of_crash);
  CHECK_THAT(first_line(run_prof({"report", recording.file()}).out), tells_of_crash);
  CHECK_THAT(first_line(run_prof({"info", recording.file()}).out), tells_of_crash);
  CHECK_THAT(run_prof({"export", recording.file(), "-f", "html"}).out,
             Contains(R"("alerts":["ender busy (pid)"));
}

TEST_CASE("under LD_PRELOAD alone the first process tells its exit code, with either libc") {
  const Recording recording;
  const bool is_musl = GENERATE(false, true);
  if (is_musl && skipped_without({"musl-gcc"})) return;
  const std::string program = is_musl ? built_ender(recording, {"musl-gcc"}) : ender();
  for (const auto& [how, code] :
       {std::pair("exit", "3"), std::pair("_exit", "4"), std::pair("return", "6")}) {
    run(on_older_kernel(
        recording.preload({.arguments = {program, how}}, is_musl ? "libprof-musl.so" : "libprof.so")));
    const nlohmann::json info = info_json(recording);
    CHECK(endings_of(info, how) == Texts{code});
    CHECK_THAT(info["alerts"].at(0), Contains(std::string("exited with status ") + code));
  }
  if (!is_musl) return;
  REQUIRE(run(on_older_kernel(recording.record({.arguments = {program, "all", program, "abort"}}))).status ==
          0);
  CHECK(endings_of(info_json(recording), "abort") == Texts(kChildrenOfAllWays, "SIGABRT"));
}

TEST_CASE("under LD_PRELOAD alone a zombie tells the signal, and a crash never passes a check") {
  const Recording recording;
  RunningProgram program(on_older_kernel(recording.preload({.arguments = {ender(), "busy"}})));
  REQUIRE(eventually([&] {
    return run_prof({"info", "--json", recording.file()}).out.find("\"finished\": true") != std::string::npos;
  }));
  CHECK(program.wait().signal == SIGSEGV);
  CHECK(endings_of(info_json(recording), "busy") == Texts{"SIGSEGV"});

  // Its parent may now reap it before the collector looks.
  run(on_older_kernel(recording.preload({.arguments = {ender(), "busy"}})));
  CHECK(check(recording).status == 1);
}

TEST_CASE("the crash of a program that cannot be profiled is seen") {
  const Recording recording;
  const std::string unprofiled = built_ender(recording, {"cc", "-static"});
  const auto crashes = [&] {
    const nlohmann::json processes = info_json(recording)["process_list"];
    return std::ranges::count_if(
        processes, [&](const auto& row) { return row["crashed"] && row["path"] == unprofiled; });
  };
  run(on_older_kernel(recording.record({.arguments = {ender(), "all", unprofiled, "segv"}})));
  CHECK(crashes() == kChildrenOfAllWays);
  for (const char* format : {"html", "firefox", "speedscope", "pprof", "svg"})
    CHECK(run_prof({"export", recording.file(), "-f", format}).status == 0);
  CHECK_THAT(run(recording.record({.arguments = {unprofiled, "segv"}})).err,
             Contains("crashed with SIGSEGV"));
  CHECK(crashes() == 1);
}

TEST_CASE("a library keeps a wait of its own") {
  const Recording recording;
  const std::string library =
      recording.folder().write("own.c", "int wait(int n) { return n; } int work(void) { return wait(7); }");
  const std::string main =
      recording.folder().write("main.c", "int work(void); int main(void) { return work(); }");
  for (const char* compiler : {"cc", "musl-gcc"}) {
    if (skipped_without({compiler})) return;
    output_of({.arguments = {compiler, "-shared", "-fPIC", library, "-o", recording.folder() / "own.so"}});
    output_of(
        {.arguments = {compiler, main, recording.folder() / "own.so", "-o", recording.folder() / "main"}});
    CHECK(run(recording.record({.arguments = {"./main"}})).status == 7);
  }
}

TEST_CASE("crashes are seen in another pid namespace") {
  const Texts unshare = {"unshare", "--user", "--map-root-user", "--pid", "--fork"};
  const auto within = [&](const Texts& words) {
    Invocation invocation{.arguments = unshare};
    invocation.arguments.insert(invocation.arguments.end(), words.begin(), words.end());
    return invocation;
  };
  if (run(within({"true"})).status != 0) return skip_for_machine("namespaces cannot be made");
  const Recording recording;
  REQUIRE(run(on_older_kernel(recording.record(within({ender(), "all", ender(), "segv"})))).status == 0);
  CHECK(endings_of(info_json(recording), "segv") == Texts(kChildrenOfAllWays, "SIGSEGV"));
}

TEST_CASE("a timeout and Ctrl-C raise no alert") {
  const Recording recording;
  CHECK(run(recording.record({.arguments = {"sleep", "100"}}, {"--timeout", "50ms"})).status == 124);
  CHECK(info_json(recording)["alerts"].empty());
  CHECK(run(recording.record({.arguments = {"sh", "-c", "yes | head -1; kill -INT $$"}})).signal == SIGINT);
  const nlohmann::json info = info_json(recording);
  CHECK(endings_of(info, "yes", 0).size() == 1);
  CHECK(info["alerts"].empty());
}

TEST_CASE("a crash is in the segments of a rotated recording, once") {
  const TempFolder folder;
  run_prof({"record", "-o", folder.path(), "--rotate", "100ms", "--", "sh", "-c",
            "sleep 0.2; \"$0\" busy; sleep 0.2", ender()});
  CHECK(endings_of(nlohmann::json::parse(info_of(folder.path()).json), "busy") == Texts{"SIGSEGV"});
}

TEST_CASE("check names the test that crashed under ctest, and passes once it is allowed") {
  if (skipped_without({"ctest"})) return;
  const Recording recording;
  recording.folder().write(
      "CTestTestfile.cmake",
      fmt::format("add_test(fine {0} fine)\nadd_test(fails {0} exit)\nadd_test(crashes {0} segv)\n",
                  ender()));
  const Outcome recorded = run(on_older_kernel(recording.record({.arguments = {"ctest", "-j2"}})));
  CHECK_THAT(recorded.err, Contains("ender segv (pid") && !Contains("ender exit (pid"));
  const Outcome checked = check(recording);
  CHECK(checked.status == 1);
  CHECK_THAT(checked.out, StartsWith("Fail: 1 process crashed") && Contains("ender segv (pid"));
  CHECK(check(recording, {"--allow-crash", "ender"}).status == 0);
}

TEST_CASE("compare does not pass a side whose child crashes") {
  const auto command = [](const char* how) { return fmt::format("{} {}; true", ender(), how); };
  const Outcome outcome =
      run_prof({"compare", "--base", command("fine"), "--new", command("segv"), "--warmup", "0", "--max-runs",
                "2", "--threshold", "1000000%", "--strict"});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.out,
             StartsWith("A run crashed. Inconclusive") && Contains("In a run of new, ender segv (pid"));
}

}  // namespace prof::test
