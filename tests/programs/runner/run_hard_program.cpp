// Runs one hard program under the profiler and holds it to the lines of its first comment.
// usage: run_hard_program auto|timer|wall|preload[-musl] SOURCE PROGRAM [PLUGIN...]
// With PROF_TEST_HEAP, set to "default" or an interval, it records the heap too.
#include <cstdlib>
#include <iostream>
#include <sstream>

#include "collector/base/error.h"
#include "tests/support/leftovers.h"
#include "tests/support/product.h"
#include "tests/support/strings.h"

namespace prof::test {
namespace {

std::vector<std::string> header_lines(const std::string& source, const std::string& key) {
  const std::string prefix = "// " + key + ": ";
  std::vector<std::string> values;
  for (const auto& line : split_at(read_text(source), '\n')) {
    if (line.starts_with(prefix)) values.push_back(line.substr(prefix.size()));
  }
  return values;
}

// "default" or an interval; empty to leave the heap alone.
std::string heap_setting() {
  const char* setting = std::getenv("PROF_TEST_HEAP");
  return setting != nullptr ? setting : "";
}

Invocation under_profiler(const Recording& recording, Invocation program, const std::string& mode) {
  const std::string heap = heap_setting();
  const bool has_interval = !heap.empty() && heap != "default";
  if (has_interval && mode.starts_with("preload")) program.environment["PROF_HEAP_INTERVAL"] = heap;
  const std::string library = heap.empty() ? "libprof" : "libprof-heap";
  if (mode == "preload") return recording.preload(program, library + ".so");
  if (mode == "preload-musl") return recording.preload(program, library + "-musl.so");

  std::vector<std::string> options{"-q"};
  if (!heap.empty()) options.emplace_back("--heap");
  if (has_interval) options.insert(options.end(), {"--heap-interval", heap});
  if (mode == "timer" || mode == "auto") {
    options.insert(options.end(), {"--clock", mode});
  } else if (mode == "wall") {
    // Reading a process from outside is hardest without privileges.
    program.ordinary_user = true;
    options.emplace_back("--wall");
  } else {
    throw Error("no such mode: " + mode);
  }
  return recording.record(program, options);
}

bool behaved(const Outcome& outcome) { return outcome.status == 0 && outcome.out == "ok\n"; }

bool stacks_agree(const FoldedStacks& folded, const std::string& source) {
  const auto expected = header_lines(source, "expect");
  if (expected.empty()) throw Error(source + " expects no stack");
  std::ostringstream faults;
  for (const auto& pattern : expected) {
    if (!folded.has(pattern)) faults << "no stack matches " << pattern << '\n';
  }
  for (const auto& pattern : header_lines(source, "forbid")) {
    if (folded.has(pattern)) faults << "a stack matches the forbidden " << pattern << '\n';
  }
  if (faults.view().empty()) return true;
  std::cout << faults.view() << folded;
  return false;
}

bool totals_agree(const ProfileInfo& info, const std::string& source) {
  bool agree = info.sampled_cpu_seconds <= info.cpu_seconds;
  if (!agree) std::cout << "more CPU time was sampled than used\n";
  const std::string warnings = info.warnings();
  for (const auto& text : header_lines(source, "warning")) {
    if (warnings.find(text) != std::string::npos) continue;
    std::cout << "no warning says " << text << '\n';
    agree = false;
  }
  return agree;
}

bool check_program(const std::string& mode, const std::string& source,
                   const std::vector<std::string>& command) {
  const Recording recording;
  const Invocation program{
      .arguments = command, .directory = recording.folder().path(), .timeout = std::chrono::seconds(60)};
  const Outcome outcome = run(under_profiler(recording, program, mode));
  if (!behaved(outcome) || (mode.starts_with("preload") && !outcome.err.empty())) {
    // Only the run without the profiler can show that the machine is to blame, and so skip the test.
    const Outcome alone = run(program);
    if (alone.out.starts_with("SKIPPED:")) {
      std::cout << alone.out;
      return true;
    }
    std::ostringstream report;
    report << "with the profiler: " << outcome << "\nwithout: " << alone;
    std::string text = report.str();
    for (size_t at = 0; (at = text.find("SKIPPED:")) != std::string::npos;) text.replace(at, 8, "gave up:");
    std::cout << text;
    return false;
  }
  if (!stacks_agree(recording.folded(), source) || !totals_agree(recording.info(), source)) {
    std::cout << outcome << recording.info().json;
    return false;
  }
  if (eventually([&] { return processes_using(recording.folder()).empty(); })) return true;
  std::cout << "a process was left behind\n";
  return false;
}

}  // namespace
}  // namespace prof::test

int main(int argc, char** argv) try {
  if (argc < 4)
    throw prof::Error("usage: run_hard_program auto|timer|wall|preload[-musl] SOURCE PROGRAM [PLUGIN...]");
  return prof::test::check_program(argv[1], argv[2], {argv + 3, argv + argc}) ? 0 : 1;
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
  return 1;
}
