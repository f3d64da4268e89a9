// prof compare on real processes. They take exact CPU times, or differ severalfold, so load cannot sway
// these.
#include <catch2/catch.hpp>

#include "collector/launch/cpus.h"
#include "tests/gate/workspace.h"
#include "tests/support/strings.h"

namespace prof::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;

std::string exact_times(const std::string& steps) {
  return build_path("tests/workloads/exact_times") + " " + steps;
}

std::string static_helper(const std::string& steps) {
  return "helper=" + build_path("tests/workloads/exact_times_static") + " " + steps;
}

std::string timed_benchmark(const std::string& arguments) {
  return build_path("tests/gate/timed_benchmark") + " --benchmark_min_time=0.01 " + arguments;
}

Words comparing(const std::string& base, const std::string& changed, Words options) {
  options.insert(options.begin(), {"compare", "--base", base, "--new", changed});
  return options;
}

}  // namespace

TEST_CASE("pairs get cores of their own, and the collectors what is left") {
  using launch::CpuList;
  const std::vector<CpuList> cores = {{2, 6}, {3, 7}, {0, 4}};
  CHECK(launch::plan_cpus(cores, 1).pairs == CpuList{2});
  CHECK(launch::plan_cpus(cores, 1).collectors == CpuList{3, 7, 0, 4});
  CHECK(launch::plan_cpus(cores, 4).pairs == CpuList{2, 3, 0, 6});
  CHECK(launch::plan_cpus(cores, 4).collectors == CpuList{7, 4});
  CHECK(launch::plan_cpus({{5}}, 2).pairs == CpuList{5, 5});
  CHECK(launch::plan_cpus({{5}}, 1).collectors == CpuList{5});
}

TEST_CASE("commands together run at one time on one CPU, which their collectors leave to them") {
  const Workspace here;
  const auto meeting = [](const std::string& self, const std::string& other) {
    return "sed -n 's/^Cpus_allowed_list:\\s*//p' /proc/$$/status /proc/$PPID/status >" + self +
           ".cpus; touch " + self + "; until test -e " + other + "; do sleep 0.01; done";
  };
  const nlohmann::json result =
      here.json(0, comparing(meeting("a", "b"), meeting("b", "a"),
                             {"--together", "--warmup", "0", "--max-runs", "1", "--timeout", "60s"}));
  CHECK(result["together"] == true);
  const Words cpus = split_at(here.read("a.cpus"), '\n');
  CHECK(here.read("b.cpus") == here.read("a.cpus"));
  CHECK(cpus.at(0).find_first_of(",-") == std::string::npos);
  CHECK((cpus.at(1) != cpus.at(0)) ==
        (launch::allowed_cores() != std::vector<launch::CpuList>{{std::stoi(cpus[0])}}));
}

TEST_CASE("runs together catch a quarter more work at the timer's rate, and name its function") {
  const Workspace here;
  const std::string jobs = GENERATE("1", "3");
  // The verdict can come after 6 pairs, which are too few to be sure of the function.
  const nlohmann::json result = here.json(
      1, comparing(exact_times("parse=60 score=2"), exact_times("parse=60 score=18"),
                   {"--together", "--jobs", jobs, "--clock", "timer", "--keep", "kept", "--min-runs", "14"}));
  CHECK(result["change"]["estimate"] == Approx(0.24).margin(0.1));
  CHECK(result["blame"][0]["function"] == "score");
  CHECK(result["run_wall_seconds"]["new"].size() == result["pairs"]);
  CHECK(names_in(here.folder / "kept/base").size() == result["pairs"]);
}

TEST_CASE("a failure together says that this may be why, and an inconclusive run in turn suggests it") {
  const Workspace here;
  // The one that gets the lock keeps it until its partner has been refused, if it has a partner.
  const std::string command =
      "mkdir lock || { touch refused; exit 3; }; echo >>runs; "
      "until test $(wc -l <runs) -le 2 -o -e refused; do sleep 0.01; done; rmdir lock";
  CHECK_THAT(here.expect(2, comparing(command, command, {"--together", "--jobs", "1"})).err,
             Contains("exited with 3") && Contains("succeeded alone, so --together may be why"));
  CHECK_THAT(here.expect(2, comparing("true", "false", {"--together"})).err, !Contains("--together"));

  CHECK_THAT(here.expect(0, comparing("true", "true", {"--max-runs", "1"})).out,
             Contains("--together needs"));
  CHECK_THAT(here.expect(0, comparing("true", "true", {"--max-runs", "1", "--together"})).out,
             !Contains("--together needs") && Contains("One CPU hides"));
  CHECK_THAT(here.expect(2, comparing("true", "true", {"--jobs", "2"})).err, Contains("--together"));
  here.expect(2, comparing("true", "true", {"--together", "--jobs", "0"}));
  here.expect(2, comparing("true", "true", {"--precision", "0%"}));
}

TEST_CASE("a command's output is shown while it runs, and it runs no more often than was asked") {
  const Workspace here;
  const std::string waiting = "echo >>runs; echo waiting; until test -e seen; do sleep 0.01; done";
  Invocation invocation = here.invocation(
      comparing(waiting, "echo >>runs; sleep 0.2", {"--show-output", "--warmup", "0", "--max-runs", "1"}));
  invocation.arguments.insert(invocation.arguments.begin(), {"sh", "-c", "exec \"$@\" 2>log", "sh"});
  RunningProgram compare(invocation);
  REQUIRE(eventually([&] { return file_exists(here.folder / "log") && here.read("log") == "waiting\n"; }));
  here.folder.write("seen", "");
  CHECK(compare.wait().status == 0);
  CHECK(here.read("runs") == "\n\n");
}

TEST_CASE("elapsed time sees a longer wait, and CPU time passes it with a warning") {
  const Workspace here;
  const std::string base = exact_times("parse=10 nap=1");
  const std::string changed = exact_times("parse=10 nap=300");
  const nlohmann::json elapsed =
      here.json(1, comparing(base, changed, {"--together", "--metric", "elapsed"}));
  CHECK(elapsed["together"] == false);
  CHECK(elapsed["new_seconds"] > 0.31);
  CHECK_THAT(elapsed["blame"].at(0)["path"].dump(), Contains("\"nap\""));

  const std::string text = here.expect(0, comparing(base, changed, {"--together", "--threshold", "50%"})).out;
  CHECK_THAT(split_at(text, '\n').front(), !StartsWith("Inconclusive") && Contains("but elapsed time grew"));
}

TEST_CASE("elapsed time improves with threads that wall time adds up") {
  const Workspace here;
  const std::string base = exact_times("nap=240");
  const std::string changed = exact_times("threads=8 nap=240");
  const nlohmann::json elapsed = here.json(0, comparing(base, changed, {"--metric", "elapsed"}));
  CHECK(elapsed["verdict"] == "pass");
  CHECK(elapsed["improved"] == true);

  // A thread that ends before the collector has found it has no waits, so each of these lives for two
  // seconds.
  const nlohmann::json wall =
      here.json(0, comparing(base, exact_times("threads=8 nap=16000"),
                             {"--metric", "wall", "--warmup", "0", "--max-runs", "1"}));
  CHECK(wall["new_seconds"] > 16);
  CHECK_THAT(wall["notes"].dump(), Contains("sum of all threads"));
}

TEST_CASE("CPU time counts a helper that is neither profiled nor waited for") {
  const Workspace here;
  const nlohmann::json result =
      here.json(1, comparing(exact_times("parse=20 " + static_helper("score=10")),
                             exact_times("parse=20 " + static_helper("score=90")), {"--threshold", "50%"}));
  CHECK(result["new_seconds"].get<double>() - result["base_seconds"].get<double>() ==
        Approx(0.08).margin(0.02));

  // A plain recording adopts nobody, and reads the helper's clock while it runs.
  const std::string reaping = GENERATE("", "ignore_children ");
  here.expect(0, {"record", "-o", "run.prof", "sh", "-c",
                  exact_times(reaping + static_helper("score=200 nap=1000"))});
  CHECK(info_of(here.folder / "run.prof").cpu_seconds == Approx(0.23).margin(0.04));
}

TEST_CASE("a harness that fills a fixed time is judged by its time per iteration") {
  const Workspace here;
  const nlohmann::json result = here.json(
      1, comparing(timed_benchmark("2000"), timed_benchmark("20000"), {"--together", "--threshold", "100%"}));
  REQUIRE(result["benchmarks"].size() == 2);
  CHECK(result["benchmarks"][0]["name"] == "parsing");
  CHECK(result["change"]["estimate"] > 3);

  CHECK_THAT(
      here.expect(0,
                  comparing(timed_benchmark("--benchmark_min_time=0.1 --benchmark_filter=parsing 20000"),
                            timed_benchmark("--benchmark_min_time=0.1 --benchmark_filter=parsing 2000"), {}))
          .out,
      StartsWith("Improved: time per iteration of parsing") && Contains("parse went from"));
}

TEST_CASE("a harness whose report is hidden never passes") {
  const Workspace here;
  const std::string command = timed_benchmark("2000 >/dev/null");
  const nlohmann::json result = here.json(0, comparing(command, command, {"--threshold", "10000%"}));
  CHECK(result["verdict"] == "inconclusive");
  CHECK_THAT(result["notes"].dump(), Contains("iteration count") && Contains("Iterations("));
}

}  // namespace prof::test
