#include <unistd.h>

#include <catch2/catch.hpp>

#include "tests/support/product.h"
#include "tests/symbols/built_module.h"

namespace prof::test {
namespace {

// Records a runtime, then removes the perf map that it leaves.
FoldedStacks record_runtime(const Recording& recording, std::vector<std::string> command) {
  command.insert(command.begin(), {"sh", "-c", "echo $$; exec \"$@\"", "sh"});
  const std::string pid = std::to_string(std::stoi(output_of(recording.record({.arguments = command}))));
  unlink(("/tmp/perf-" + pid + ".map").c_str());
  return recording.folded();
}

}  // namespace

TEST_CASE("deleted, replaced and memfd libraries keep their names") {
  const Recording recording;
  run_script(recording.folder(), R"(gcc "$SOURCES/loader.c" -o loader
    for name in deleted replaced successor memory; do
      gcc -O1 -shared -fPIC -DSPIN=in_$name "$SOURCES/plugin.c" -o $name.so
    done)");
  output_of(recording.record({.arguments = {"./loader"}}));
  const FoldedStacks folded = recording.folded();
  CAPTURE(folded);
  for (const std::string name : {"deleted", "replaced", "successor", "memory"}) {
    CAPTURE(name);
    CHECK(folded.share("main;work;in_" + name) > 0.1);
  }
}

TEST_CASE("a debug folder names a stripped program") {
  const Recording recording;
  run_script(recording.folder(), R"(mkdir debug
    gcc -O1 -g -DSPIN=spin -Dwork=main "$SOURCES/plugin.c" -o debug/app; strip debug/app -o app)");
  output_of(recording.record({.arguments = {"./app"}}, {"--debug-dir", "debug"}));
  CHECK(recording.folded().share("main;spin") > 0.5);
}

TEST_CASE("node's functions are named from a perf map or a jitdump") {
  if (skipped_without({"node"})) return;
  const std::string flag = GENERATE("--perf-basic-prof", "--perf-prof");
  const Recording recording;
  recording.folder().write("main.js", R"(function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
    while (process.cpuUsage().user < 500000) fib(27);)");
  const FoldedStacks folded = record_runtime(recording, {"node", flag, "main.js"});
  CAPTURE(flag, folded);
  CHECK(folded.share("node::Start;fib;fib") > 0.2);
}

TEST_CASE("Java's methods are named from the map that it writes at exit") {
  if (skipped_without({"java", "javac"})) return;
  const Recording recording;
  recording.folder().write("Main.java", R"(public class Main {
    static long fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
    public static void main(String[] arguments) { System.out.println(fib(40)); } })");
  run_script(recording.folder(), "javac -J-XX:TieredStopAtLevel=1 Main.java");
  const FoldedStacks folded =
      record_runtime(recording, {"java", "-XX:+PreserveFramePointer", "-XX:+UnlockDiagnosticVMOptions",
                                 "-XX:+DumpPerfMapAtExit", "Main"});
  CAPTURE(folded);
  CHECK(folded.share("JavaMain;Main.fib;Main.fib") > 0.2);
}

}  // namespace prof::test
