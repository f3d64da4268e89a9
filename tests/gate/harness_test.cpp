#include "collector/gate/harness.h"

#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <cmath>

#include "tests/profile/profile_builder.h"

namespace prof::test {

using namespace gate;

namespace {

Profile profile_of_script(const std::string& script) {
  Profile profile;
  profile.processes.push_back({.arguments = {"/bin/sh", "-c", script}});
  return profile;
}

// The harness, then "NAME = NANOSECONDS x ITERATIONS" for each time.
std::string harness_reading(std::string_view output, bool want_cpu = true) {
  const std::optional<HarnessRun> run = find_harness(profile_of_script("./bench"), output, want_cpu);
  if (!run) return "none";
  std::string text = fmt::format("{} ({})", run->harness, run->times_are_cpu ? "CPU" : "wall");
  for (const BenchmarkTime& time : run->times)
    text += fmt::format("; {} = {:.7g} x {}", time.name, time.seconds * 1e9, time.iterations);
  return text;
}

std::string harness_shown(const Profile& profile, std::string_view output = "") {
  const std::optional<HarnessRun> run = find_harness(profile, output, true);
  return run ? fmt::format("{}{}", run->harness, run->count_is_fixed ? ", fixed" : "") : "none";
}

const std::string kGoogleHeader = "Benchmark                           Time             CPU   Iterations\n";

const std::string kGoogleConsole =
    kGoogleHeader +
    "\x1b[0;32mparsing    \x1b[m\x1b[0;33m  11531 ns   5186 ns   \x1b[m\x1b[0;36m  2058\x1b[m\r\n" + R"(
with space, "q"                 0.008 ms        0.005 ms         1312
rep/repeats:2                   11218 ns         4960 ns         1441
rep/repeats:2                    6298 ns         3528 ns         1441
rep/repeats:2_mean               8758 ns         4244 ns            2
rep/repeats:2_median             8758 ns         4244 ns            2
rep/repeats:2_stddev             3480 ns         1013 ns            2
rep/repeats:2_cv                39.73 %         23.86 %             2
agg/repeats:2_mean               8312 ns         3579 ns            2
agg/repeats:2_median             8312 ns         3579 ns            2
agg/repeats:2_stddev             1247 ns         7.24 ns            2
agg/repeats:2_cv                15.00 %          0.20 %             2
sized/8                          73.8 ns         37.9 ns       190165 bytes_per_second=25.1821M/s a label
sized_BigO                       9.77 N          4.58 N     a label
sized_RMS                           1 %             1 %     a label
bad                        ERROR OCCURRED: 'no input'
)";

const std::string kGoogleCsv =
    R"(name,iterations,real_time,cpu_time,time_unit,bytes_per_second,items_per_second,label
"with space, ""q""",2195,0.0173549,0.0046024,ms,,,,,
"agg/repeats:2_mean",2,3847.17,3848.99,ns,,,,,
"agg/repeats:2_median",2,3847.17,3848.99,ns,,,,,
"agg/repeats:2_stddev",2,1975.58,1976.09,ns,,,,,
"agg/repeats:2_cv",2,0.513514,0.513406,,,,,,
"sized_BigO",,10.4051,4.76435,N,,,"a label",,
"bad",,,,,,,,true,"no input"
)";

const std::string kGoogleJson = R"({
  "context": {
    "mhz_per_cpu": 2000,
  },
  "benchmarks": [
    {
      "name": "with space, \"q\"",
      "run_type": "iteration",
      "iterations": 1824,
      "real_time": 7.9218832236973103e+03,
      "cpu_time": 3.1160356359649127e+03,
      "time_unit": "ns"
    },
    {
      "name": "sized_BigO",
      "cpu_coefficient": 4.3987019290724598e+00,
      "time_unit": "ns",
    }
)";

const std::string kGoOutput =
    "pkg: example.com/m/a\n"
    "BenchmarkParse-2   \t     786\t     17111 ns/op\t       0 B/op\t       0 allocs/op\n"
    "BenchmarkSub/size-8-2         \t  212670\t        36.59 ns/op\t 218.66 MB/s\n"
    "BenchmarkLog-2                \tloading\nloading\n     798\t     16858 ns/op\n"
    "--- BENCH: BenchmarkLog-2\n    x_test.go:8: hello\n"
    "pkg: example.com/m/b\n"
    "BenchmarkParse-2   \t     876\t     18355 ns/op\n"
    "BenchmarkParse-2   \t     867\t     12381 ns/op\n";

const std::string kGoJson = R"({"Action":"output","Package":"example.com/m/a","Output":"BenchmarkLog-2    \t"}
{"Action":"output","Package":"example.com/m/a","Output":"     405\t     26221 ns/op\n"}
{"Action":"output","Package":"example.com/m/a","Output":"BenchmarkN/\u003c8-2 \t 10\t 5 ns/op\n"}
)";

const std::string kCriterionOutput = R"(Benchmarking parse: Analyzing
parse                   time:   [23.411 µs 24.432 µs 25.381 µs]
a very long name that needs its own line
                        time:   [60.781 ns 61.664 ns 62.754 ns]
sized/8                 time:   [1.5899 ms 1.6171 ms 1.6703 ms]
                        thrpt:  [4.6773 KiB/s 4.8313 KiB/s 4.9139 KiB/s]
                 change:
                        time:   [+14.985% +20.794% +28.007%] (p = 0.00 < 0.05)
)";

const std::string kPytestOutput =
    "Computing stats ...\r" + std::string(R"(--------- benchmark: 3 tests ---------
Name (time in ns)             Mean                    Median            Outliers  OPS (Kops/s)      Rounds  Iterations
--------------------------------------
test_parse              1,631.3651 (1.0)          1,076.0000 (1.0)          6;42  612.9835 (1.0)      3908           8
test_sized[a b]     4,222,026.0000 (>1000.0)  5,892,810.0000 (>1000.0)       6;0    0.2368 (0.00)       11           1
--------------------------------------

------ benchmark 'slow': 1 tests -------
Name (time in us)         OPS     Mean  Outliers  Rounds
----------------------------------------
test_parse            71.9097  13.9063       1;0       3
----------------------------------------
)");

const std::string kCatchOutput = R"(
----------------------------------------
parser
----------------------------------------
benchmark name                       samples       iterations    estimated
                                     mean          low mean      high mean
                                     std dev       low std dev   high std dev
----------------------------------------
parse                                           10             7     774.13 us
                                        11.6809 us    11.4745 us    11.8804 us
                                        346.054 ns      259.8 ns    420.668 ns

a very long name that needs more
than one line of the table                      10           598     765.44 us
                                        125.357 ns    124.231 ns    127.581 ns
                                        3.26596 ns  0.0954965 ns    5.11897 ns

----------------------------------------
lexer
----------------------------------------
benchmark name                       samples       iterations    estimated
----------------------------------------
parse                                           10            71     777.45 us
                                        1.12582 us    1.11398 us    1.14312 us
)";

}  // namespace

TEST_CASE("Google Benchmark's console, CSV and JSON reports are read") {
  CHECK(harness_reading(kGoogleConsole) ==
        "Google Benchmark (CPU); parsing = 5186 x 2058; with space, \"q\" = 5000 x 1312; "
        "rep/repeats:2 = 4244 x 2882; agg/repeats:2 = 3579 x 0; sized/8 = 37.9 x 190165");
  CHECK(harness_reading(kGoogleCsv) ==
        "Google Benchmark (CPU); with space, \"q\" = 4602.4 x 2195; agg/repeats:2 = 3848.99 x 0");
  CHECK(harness_reading(kGoogleJson) == "Google Benchmark (CPU); with space, \"q\" = 3116.036 x 1824");
  CHECK(harness_reading(kGoogleJson, false) ==
        "Google Benchmark (wall); with space, \"q\" = 7921.883 x 1824");
}

TEST_CASE("Google Benchmark's CPU column is not used where it misses other threads' work") {
  CHECK(harness_reading(kGoogleHeader + "pool/real_time 544200 ns 15735 ns 26") ==
        "Google Benchmark (wall); pool/real_time = 544200 x 26");
  CHECK(harness_reading(kGoogleHeader + "pool/process_time/real_time 542282 ns 390024 ns 20") ==
        "Google Benchmark (CPU); pool/process_time/real_time = 390024 x 20");
}

TEST_CASE("benchmarks that are named like statistics are not aggregates") {
  CHECK(harness_reading(kGoogleHeader + "a_mean 1 ns 1 ns 9\na_median 2 ns 2 ns 9\na_stddev 3 ns 3 ns 9") ==
        "Google Benchmark (CPU); a_mean = 1 x 9; a_median = 2 x 9; a_stddev = 3 x 9");
}

TEST_CASE("Go's benchmarks are named without the CPU count") {
  CHECK(harness_reading(kGoOutput) ==
        "Go's testing package (wall); example.com/m/a: BenchmarkParse = 17111 x 786; "
        "BenchmarkSub/size-8 = 36.59 x 212670; BenchmarkLog = 16858 x 798; "
        "example.com/m/b: BenchmarkParse = 15368 x 1743");
  CHECK(harness_reading(kGoJson) ==
        "Go's testing package (wall); BenchmarkLog = 26221 x 405; BenchmarkN/<8 = 5 x 10");
  // On one CPU there is no suffix.
  CHECK(
      harness_reading(
          "BenchmarkSub/size-8 \t 1000\t 34.33 ns/op\nBenchmarkSub/size-64 \t 1000\t 290.8 ns/op\n") ==
      "Go's testing package (wall); BenchmarkSub/size-8 = 34.33 x 1000; BenchmarkSub/size-64 = 290.8 x 1000");
  // -cpu 1,2
  CHECK(harness_reading("BenchmarkParse \t 841\t 22500 ns/op\nBenchmarkParse-2 \t 876\t 18355 ns/op\n") ==
        "Go's testing package (wall); BenchmarkParse = 22500 x 841; BenchmarkParse-2 = 18355 x 876");
}

TEST_CASE("criterion's and libtest's reports are read") {
  CHECK(harness_reading(kCriterionOutput) ==
        "criterion (wall); parse = 24432 x 0; a very long name that needs its own line = 61.664 x 0; "
        "sized/8 = 1617100 x 0");
  CHECK(harness_reading("tiny time: [812.1 ps 1.25 ns 1.3 ns]") == "criterion (wall); tiny = 1.25 x 0");
  const std::string row = "test parse ... bench:      31,002.90 ns/iter (+/- 21,565.08)\n";
  CHECK(harness_reading(row) == "criterion (wall); parse = 31002.9 x 0");
  CHECK(harness_reading(row + "test result: ok. 0 passed; 0 failed; 0 ignored; 1 measured; 0 filtered out") ==
        "Rust's libtest (wall); parse = 31002.9 x 0");
}

TEST_CASE("pytest-benchmark's tables are read, whatever their columns") {
  CHECK(harness_reading(kPytestOutput) ==
        "pytest-benchmark (wall); test_parse = 1076 x 31264; test_sized[a b] = 5892810 x 11; "
        "slow: test_parse = 13906.3 x 0");
  CHECK(harness_reading(R"(-------------- benchmark: 2 tests --------------
Name (time in ns)               Median
------------------------------------------------
test_parse (NOW)              777.0000 (1.0)
test_parse (0001_unversi)     782.0000 (1.01)
)") == "pytest-benchmark (wall); test_parse = 777 x 0");
}

TEST_CASE("Catch2's and timeit's reports are read") {
  CHECK(harness_reading(kCatchOutput) ==
        "Catch2 (wall); parser: parse = 11680.9 x 70; "
        "a very long name that needs more than one line of the table = 125.357 x 5980; lexer: parse = "
        "1125.82 x 710");
  CHECK(harness_reading("200000 loops, best of 5: 775 nsec per loop\n") ==
        "timeit (wall); statement 1 = 775 x 1000000");
}

TEST_CASE("a harness and its fixed count are recognised by the command") {
  const auto [script, expected] = GENERATE(table<std::string, std::string>({
      {"./b --benchmark_out=r.json >/dev/null", "Google Benchmark"},
      {"./b --benchmark_min_time=100x", "Google Benchmark, fixed"},
      {"./b --benchmark_min_time=100x --benchmark_min_time=1s", "Google Benchmark"},
      {"./b --benchmark_min_time=100x --benchmark_min_warmup_time=1", "Google Benchmark"},
      {"cd a && CGO_ENABLED=0 go test -run '^$' -bench 'A|B' -benchtime 10x", "Go's testing package, fixed"},
      {"./a.test -test.bench=. -test.benchtime=10x; ./b.test -test.bench=.", "Go's testing package"},
      {"python3 -m pytest --benchmark-only", "pytest-benchmark"},
      {"pytest --benchmark-min-time=0 --benchmark-max-time 0", "pytest-benchmark, fixed"},
      {"python3 -m timeit 'f()'", "timeit"},
      {"python3 -m timeit -n 10 'f()'", "timeit, fixed"},
      {"go test ./...", "none"},
      {"go test -c -bench .", "none"},
      {"pytest tests/benchmark", "none"},
      {"pytest --benchmark-disable", "none"},
      {"./b --benchmark_list_tests", "none"},
      {"g++ benchmark.cpp -lbenchmark", "none"},
      {"make; LC_ALL=C grep -r -e --benchmark_min_time=1x -e 'go test -bench .'", "none"},
  }));
  CAPTURE(script);
  CHECK(harness_shown(profile_of_script(script)) == expected);
}

TEST_CASE("Google Benchmark's count is fixed if every benchmark fixes it") {
  const std::string fixed = kGoogleHeader + "fixed/iterations:50 3.67 us 3.67 us 50\n";
  CHECK(harness_shown({}, fixed) == "Google Benchmark, fixed");
  CHECK(harness_shown({}, fixed + "parsing 5069 ns 5070 ns 1000\n") == "Google Benchmark");
}

TEST_CASE("a harness is recognised by its runner in the stacks") {
  const auto shown = [](const std::string& name) {
    return harness_shown(ProfileBuilder().stack({"main", name, "work"}).build());
  };
  CHECK(shown("benchmark::RunSpecifiedBenchmarks") == "Google Benchmark");
  CHECK(shown("testing.(*B).runN") == "Go's testing package");
  CHECK(shown("criterion::analysis::common") == "criterion");
  CHECK(shown("py::BenchmarkFixture._make_runner.<locals>.runner") == "pytest-benchmark");
  CHECK(shown("testing.tRunner") == "none");
  CHECK(shown("benchmark::load_input") == "none");
  CHECK(shown("tree::criterion::analysis::gini") == "none");
}

TEST_CASE("saved reports and other tables are not a harness") {
  Profile profile = profile_of_script("cd results && exec cat saved.txt 2>&1 | grep Benchmark");
  CHECK(harness_shown(profile, kGoOutput) == "none");
  profile.summary.unprofiled.push_back({"a.test", "statically linked"});
  CHECK(harness_shown(profile, kGoOutput) == "Go's testing package");
  CHECK(harness_reading(
            "Name Time CPU Calls\nparse 12 ms 11 ms 40\nBenchmark 3 took 5 ns/op\ntime: [1 s]\n") == "none");
}

TEST_CASE("a harness's time must be positive and finite") {
  const std::string number = GENERATE("nan", "inf", "-5", "0.000", "1e999", "1e-320", "5x");
  CHECK(harness_reading(fmt::format("{0}a {1} ns {1} ns 10\nBenchmarkA\t10\t{1} ns/op\n", kGoogleHeader,
                                    number)) == "none");
}

TEST_CASE("a harness's report may be cut anywhere, or follow a very long line") {
  for (const std::string& report : {kGoogleConsole, kGoogleCsv, kGoogleJson, kGoOutput, kGoJson,
                                    kCriterionOutput, kPytestOutput, kCatchOutput}) {
    bool valid = true;
    for (size_t cut = 0; cut < report.size(); ++cut) {
      for (const BenchmarkTime& time :
           find_harness({}, report.substr(0, cut), true).value_or(HarnessRun{}).times) {
        valid &= !time.name.empty() && time.seconds > 0 && std::isfinite(time.seconds);
      }
    }
    CHECK(valid);
    CHECK(harness_reading(std::string(1 << 20, '\xff') + '\0' + '\n' + report) == harness_reading(report));
  }
}

}  // namespace prof::test
