// prof record --jit, and the JVM's names in a recording that ends first.
#include <unistd.h>

#include <catch2/catch.hpp>
#include <csignal>

#include "collector/base/process_watch.h"
#include "collector/symbols/jit/perf_map.h"
#include "collector/symbols/jit/runtime_names.h"
#include "preload/shared/session.h"
#include "tests/support/product.h"
#include "tests/symbols/built_module.h"

namespace prof::test {
namespace {

using Catch::Contains;

// Prints its pid once it has worked, and then waits for a file named "stop".
constexpr const char* kWaitingJava = R"(public class Main {
  static long fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
  public static void main(String[] arguments) throws Exception {
    if (fib(36) > 0) System.out.println(ProcessHandle.current().pid());
    while (!new java.io.File("stop").exists()) Thread.sleep(10);
  }
})";

Invocation waiting_java(std::vector<std::string> flags) {
  static const TempFolder classes;
  if (!file_exists(classes / "Main.class")) {
    classes.write("Main.java", kWaitingJava);
    run_script(classes, "javac -J-XX:TieredStopAtLevel=1 Main.java");
  }
  flags.insert(flags.begin(), "java");
  flags.insert(flags.end(), {"-cp", classes.path(), "Main"});
  return {.arguments = flags};
}

std::string perf_map_of(int pid) { return "/tmp/perf-" + std::to_string(pid) + ".map"; }

}  // namespace

TEST_CASE("the option --jit adds to the runtimes' variables, and keeps what is there") {
  const bool preloaded = GENERATE(false, true);
  const Recording recording;
  Invocation program{
      .arguments = {"env"},
      .environment = {
          {"NODE_OPTIONS", "--title='a b'"}, {"JAVA_TOOL_OPTIONS", ""}, {"DOTNET_PerfMapEnabled", "1"}}};
  if (preloaded) program.environment["PROF_JIT"] = "1";
  const std::string text =
      output_of(preloaded ? recording.preload(program) : recording.record(program, {"--jit"}));
  CHECK_THAT(text,
             Contains("NODE_OPTIONS=--perf-basic-prof --interpreted-frames-native-stack --title='a b'\n"));
  CHECK_THAT(text, Contains("JAVA_TOOL_OPTIONS=-XX:") && !Contains("JAVA_TOOL_OPTIONS=\n"));
  CHECK_THAT(text, Contains("DOTNET_PerfMapEnabled=1\n") && !Contains("DOTNET_PerfMapEnabled=3"));
}

TEST_CASE("the option --jit names node's functions, and leaves only the files that the user asked for") {
  if (skipped_without({"node"})) return;
  const std::string way = GENERATE("option", "variable", "own flag", "flag of a script");
  const Recording recording;
  recording.folder().write("main.js", R"(function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
    for (const end = process.cpuUsage().user + 80000; process.cpuUsage().user < end;) fib(24);
    console.log(process.pid);)");
  Invocation node{.arguments = {"node", "main.js"}};
  if (way == "variable") node.environment["PROF_JIT"] = "1";
  if (way == "own flag") node.environment["NODE_OPTIONS"] = "--perf-basic-prof";
  if (way == "flag of a script")
    node.arguments = {"sh", "-c", "NODE_OPTIONS=--perf-basic-prof exec node main.js"};
  const bool is_own = way == "own flag" || way == "flag of a script";
  const int pid =
      std::stoi(output_of(way == "variable" ? recording.preload(node) : recording.record(node, {"--jit"})));
  CAPTURE(way);
  CHECK(recording.folded().has("fib;fib"));
  CHECK((unlink(perf_map_of(pid).c_str()) == 0) == is_own);
  if (!is_own)
    CHECK(names_in(recording.folder().path()) == std::vector<std::string>{"main.js", "recording.prof"});
}

TEST_CASE("the option --jit does not make node print V8's log where it cannot write it") {
  if (skipped_without({"node"})) return;
  const Recording recording;
  const Invocation node{
      .arguments = {"sh", "-c", "cd /usr; NODE_OPTIONS=\"--no-warnings $NODE_OPTIONS\" node -p 6*7"},
      .ordinary_user = true};
  CHECK(output_of(recording.record(node, {"--jit"})) == "42\n");
}

TEST_CASE("the option --jit leaves alone a runtime that cannot write its map") {
  if (skipped_without({"node", "java"})) return;
  const auto [command, text] =
      GENERATE(table<std::string, std::string>({{"node -p 6*7", "42\n"}, {"java -version 2>/dev/null", ""}}));
  const Recording recording;
  const std::string script = "echo $$ >pid; rm -f /tmp/perf-$$.map; mkdir /tmp/perf-$$.map; exec " + command;
  const Outcome outcome = run(recording.record({.arguments = {"sh", "-c", script}}, {"-q", "--jit"}));
  rmdir(perf_map_of(std::stoi(read_text(recording.folder() / "pid"))).c_str());
  CHECK(outcome.status == 0);
  CHECK(outcome.out == text);
}

TEST_CASE("with --jit a JVM that is killed has its names, and leaves no map") {
  if (skipped_without({"java", "javac"})) return;
  const Recording recording;
  RunningProgram running(recording.record(waiting_java({"-XX:-UsePerfData"}), {"--jit"}));
  const int pid = std::stoi(running.wait_for_output("\n"));
  REQUIRE(eventually([&] {
    return file_exists(perf_map_of(pid)) && read_text(perf_map_of(pid)).find("Main.fib") != std::string::npos;
  }));
  kill(pid, SIGKILL);
  running.wait();
  CHECK(recording.folded().has("Main.fib"));
  CHECK_FALSE(file_exists(perf_map_of(pid)));
  CHECK_FALSE(file_exists("/tmp/.java_pid" + std::to_string(pid)));
}

TEST_CASE("a JVM that outlives its recording is asked for its map, unless the program would notice") {
  if (skipped_without({"java", "javac"})) return;
  const auto [flag, is_asked] = GENERATE(table<std::string, bool>({{"-Xmixed", true},
                                                                   {"-Xrs", true},
                                                                   {"-XX:+DisableAttachMechanism", false},
                                                                   {"-XX:-UsePerfData", false}}));
  const Recording recording;
  Invocation java =
      recording.preload(waiting_java({"-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit", flag}));
  // Stopping the collector ends the recording as --duration does, but at a moment of our choice.
  java.arguments.insert(java.arguments.begin(),
                        {"sh", "-c", R"(echo "$PROF_SESSION" >session; exec "$@")", "sh"});
  RunningProgram running(java);
  const std::string printed = running.wait_for_output("\n");
  constexpr size_t kCollectorPidDigits = offsetof(shared::Session, collector_pid) * 2;
  const ProcessWatch collector(
      std::stoi(read_text(recording.folder() / "session").substr(kCollectorPidDigits, 16), nullptr, 16));
  collector.send_signal(SIGTERM);
  // Until it has seen the signal, the file would be read as one that still grows.
  REQUIRE(eventually([&] { return collector.ended(); }));
  CAPTURE(flag);
  CHECK(recording.folded().has("Main.fib") == is_asked);
  recording.folder().write("stop", "");
  const Outcome outcome = running.wait();
  unlink(perf_map_of(running.pid()).c_str());
  CHECK(outcome.status == 0);
  CHECK(outcome.out + outcome.err == printed);
  CHECK_FALSE(file_exists("/tmp/.attach_pid" + std::to_string(running.pid())));
}

TEST_CASE("a perf map that is written again adds only what is new") {
  symbols::JitCode code;
  symbols::parse_perf_map("1000 10 kept\n2000 10 old\n", 0, code);
  symbols::parse_perf_map("1000 10 kept\n2000 10 new\n", 5, code, true);
  CHECK(code.size() == 3);
  CHECK(code.find(0x2000, 6)->name == "new");
}

TEST_CASE("all tiers of a .NET method have one name") {
  for (const char* tier : {"[QuickJitted]", "[OptimizedTier1]", ""}) {
    const Function function =
        symbols::parse_runtime_name(std::string("instance class [System.Runtime]System.String[] [app] "
                                                "Shop.Cart`1[System.Int32]::Names(int32[])") +
                                    tier);
    CHECK(function.name == "Shop.Cart`1[System.Int32]::Names");
    CHECK(function.signature == "Shop.Cart`1[System.Int32]::Names(int32[])");
  }
}

}  // namespace prof::test
