#include "collector/gate/harness.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <utility>

#include "collector/base/proc.h"
#include "collector/base/text.h"
#include "collector/base/units.h"
#include "collector/gate/harness_output.h"

namespace prof::gate {

namespace {

// A program and its arguments.
struct Invocation {
  std::vector<std::string> words;  // not empty

  bool program_is(std::initializer_list<std::string_view> names) const {
    return std::ranges::find(names, base_name(words[0])) != names.end();
  }
  bool is_shell() const { return program_is({"sh", "dash", "bash", "zsh", "ksh", "ash"}); }
  // These may name a harness's options or print its report, but run no benchmark.
  bool handles_text() const {
    return program_is({"cat", "echo", "printf", "grep", "egrep", "fgrep", "rg", "sed", "awk", "head", "tail",
                       "sort", "tee", "diff", "git", "cd", "set", "export"});
  }
  bool has(std::string_view word) const { return std::ranges::find(words, word) != words.end(); }
  bool has_prefix(std::string_view prefix) const {
    return std::ranges::any_of(words, [&](const std::string& word) { return word.starts_with(prefix); });
  }

  // The last value given as "NAME=VALUE" or "NAME VALUE", with one dash or two; empty if there is none.
  std::string_view option(std::initializer_list<std::string_view> names) const {
    std::string_view value;
    for (size_t i = 1; i < words.size(); ++i) {
      std::string_view word = words[i];
      if (!word.starts_with('-')) continue;
      word.remove_prefix(word.starts_with("--") ? 2 : 1);
      const bool joined = word.find('=') != std::string_view::npos;
      if (std::ranges::find(names, take_field(word, '=')) == names.end()) continue;
      value = joined || i + 1 == words.size() ? word : words[i + 1];
    }
    return value;
  }
};

// The simple commands of a shell script, without expansions.
void add_script_invocations(std::string_view script, std::vector<Invocation>& invocations) {
  Invocation current;
  std::string word;
  char quote = 0;
  for (const char c : std::string(script) + '\n') {
    const bool ends_command =
        c == '&' ? !word.ends_with('>') : std::string_view(";|()\n").find(c) != std::string_view::npos;
    if (quote != 0 ? c == quote : c == '\'' || c == '"') {
      quote = quote != 0 ? '\0' : c;
    } else if (quote != 0 || (!ends_command && c != ' ' && c != '\t')) {
      word += c;
    } else {
      const bool precedes_program =
          current.words.empty() && (word == "exec" || word.find_first_of("=<>") != std::string::npos);
      if (!word.empty() && !precedes_program) current.words.push_back(word);
      word.clear();
      if (ends_command && !current.words.empty()) invocations.push_back(std::exchange(current, {}));
    }
  }
}

// A static program, as Go's tests are, is not among the processes. Its arguments show only in the shell's
// script.
std::vector<Invocation> invocations_in(const Profile& profile) {
  std::vector<Invocation> invocations;
  const auto add = [&](const std::vector<std::string>& words) {
    if (words.empty()) return;
    const Invocation invocation{words};
    if (invocation.is_shell()) {
      add_script_invocations(invocation.option({"c", "ec", "lc"}), invocations);
    } else {
      invocations.push_back(invocation);
    }
  };
  add(profile.summary.command);
  for (const Process& process : profile.processes) add(process.arguments);
  return invocations;
}

// What an invocation shows of one harness.
enum class IterationCount : uint8_t { no_sign, fills_time, fixed };

IterationCount fixed_count_if(bool fixed) {
  return fixed ? IterationCount::fixed : IterationCount::fills_time;
}

bool is_zero_time(std::string_view text) {
  double number = 0;
  return parse_number(text, number) && number == 0;
}

IterationCount google_benchmark_count(const Invocation& command) {
  if (!command.has_prefix("--benchmark_") || command.has_prefix("--benchmark_list_tests"))
    return IterationCount::no_sign;
  const std::string_view warm_up = command.option({"benchmark_min_warmup_time"});
  return fixed_count_if(command.option({"benchmark_min_time"}).ends_with('x') &&
                        (warm_up.empty() || is_zero_time(warm_up)));
}

IterationCount go_count(const Invocation& command) {
  const bool go_test = command.has("test") && std::ranges::any_of(command.words, [](const std::string& word) {
                         return base_name(word) == "go";
                       });
  const std::string_view pattern =
      go_test ? command.option({"bench", "test.bench"}) : command.option({"test.bench"});
  if (pattern.empty() || pattern == "^$" || (go_test && command.has("-c"))) return IterationCount::no_sign;
  return fixed_count_if(command.option({"benchtime", "test.benchtime"}).ends_with('x'));
}

// Without --bench, or in criterion with --test, a Rust benchmark runs once as an ordinary test. Catch2 has no
// option for the count. So these show only in stacks and output.
IterationCount count_not_in_arguments(const Invocation& /*command*/) { return IterationCount::no_sign; }

IterationCount pytest_benchmark_count(const Invocation& command) {
  const bool pytest = std::ranges::any_of(command.words, [](const std::string& word) {
    return base_name(word).starts_with("pytest") || base_name(word).starts_with("py.test");
  });
  const bool off = command.has("--benchmark-skip") ||
                   (command.has("--benchmark-disable") && !command.has("--benchmark-enable"));
  if (!pytest || off || !command.has_prefix("--benchmark-")) return IterationCount::no_sign;
  return fixed_count_if(is_zero_time(command.option({"benchmark-max-time"})) &&
                        is_zero_time(command.option({"benchmark-min-time"})));
}

IterationCount timeit_count(const Invocation& command) {
  if (command.option({"m"}) != "timeit" && !command.has("-mtimeit")) return IterationCount::no_sign;
  return fixed_count_if(command.has_prefix("-n") || command.has_prefix("--number"));
}

struct KnownHarness {
  std::string_view name;
  std::string_view fixing_flag;
  harness_output::Report (*read)(std::string_view text, bool want_cpu);
  IterationCount (*count)(const Invocation& command);
  // How the names of functions start that are on the stack only while it measures.
  std::array<std::string_view, 3> runners;
};

// libtest comes before criterion, which accepts its rows.
constexpr KnownHarness kKnownHarnesses[] = {
    {"Google Benchmark",
     "--benchmark_min_time=1000x (before version 1.8, ->Iterations(1000) in the source)",
     harness_output::read_google_benchmark,
     google_benchmark_count,
     {"benchmark::RunSpecifiedBenchmarks",
      "benchmark::internal::BenchmarkRunner::", "benchmark::internal::BenchmarkInstance::Run"}},
    {"Go's testing package",
     "-benchtime=1000x",
     harness_output::read_go,
     go_count,
     {"testing.(*B).runN", "testing.(*B).launch", "testing.(*B).RunParallel"}},
    {"Rust's libtest",
     "cargo test --release --benches (one iteration each)",
     harness_output::read_libtest,
     count_not_in_arguments,
     {"test::bench::benchmark", "test::bench::iter", "test::bench::ns_iter_inner"}},
    {"criterion",
     "--test (one iteration each)",
     harness_output::read_criterion,
     count_not_in_arguments,
     {"criterion::analysis::", "criterion::routine::Routine::sample",
      "criterion::routine::Routine::profile"}},
    {"pytest-benchmark",
     "--benchmark-min-rounds=1000 --benchmark-min-time=0 --benchmark-max-time=0",
     harness_output::read_pytest_benchmark,
     pytest_benchmark_count,
     {"py::BenchmarkFixture._make_runner", "py::BenchmarkFixture._calibrate_timer"}},
    {"Catch2",
     "a plain loop in place of BENCHMARK",
     harness_output::read_catch2,
     count_not_in_arguments,
     {"Catch::Benchmark::Benchmark::run", "Catch::Benchmark::Detail::"}},
    {"timeit", "-n 1000", harness_output::read_timeit, timeit_count, {"py::Timer.autorange"}},
};

bool has_runner(const Profile& profile, const KnownHarness& harness) {
  return std::ranges::any_of(profile.functions, [&](const Function& function) {
    return std::ranges::any_of(harness.runners, [&](std::string_view start) {
      return !start.empty() && function.name.starts_with(start);
    });
  });
}

// Fixed only if no invocation fills a time.
IterationCount count_in(const std::vector<Invocation>& invocations, const KnownHarness& harness) {
  IterationCount result = IterationCount::no_sign;
  for (const Invocation& invocation : invocations) {
    const IterationCount count = harness.count(invocation);
    if (count == IterationCount::fills_time) return count;
    if (count == IterationCount::fixed) result = count;
  }
  return result;
}

}  // namespace

std::optional<HarnessRun> find_harness(const Profile& profile, std::string_view output, bool want_cpu) {
  std::vector<Invocation> invocations = invocations_in(profile);
  const size_t text_tools =
      std::erase_if(invocations, [](const Invocation& each) { return each.handles_text(); });
  // Any report in the output is then a saved one.
  if (text_tools > 0 && invocations.empty() && profile.summary.unprofiled.empty()) return std::nullopt;

  const std::string text = harness_output::plain_text(output);
  std::optional<HarnessRun> without_report;
  for (const KnownHarness& harness : kKnownHarnesses) {
    const IterationCount count = count_in(invocations, harness);
    HarnessRun run{harness.name, harness.fixing_flag, count == IterationCount::fixed};
    if (harness_output::Report report = harness.read(text, want_cpu); !report.times.empty()) {
      run.count_is_fixed |= report.count_is_fixed;
      run.times_are_cpu = report.times_are_cpu;
      run.times = std::move(report.times);
      return run;
    }
    if (!without_report && (count != IterationCount::no_sign || has_runner(profile, harness)))
      without_report = run;
  }
  return without_report;
}

}  // namespace prof::gate
