// prof compare on the heap: of imagined programs for its error rates, and of a real one.
#include <random>

#include "collector/gate/experiment.h"
#include "collector/gate/heap_interval.h"
#include "tests/gate/workspace.h"

namespace prof::test {
namespace {

using Catch::Contains;

struct HeapVerdicts {
  int regressions = 0;
  int passes = 0;
  size_t most_pairs = 0;
};

// `bytes` draws a run's estimate, whose sampling has the standard error `error`.
HeapVerdicts heap_verdicts(int count, double threshold, double error,
                           const std::function<double(size_t side)>& bytes) {
  const Profile profile = profile_from_folded("main 1");
  const auto run_pair = [&](const gate::Round&, gate::RunSet& into) {
    for (const size_t side : gate::kSides) {
      const Sample sample{.value = std::llround(bytes(side)), .stack = profile.samples[0].stack};
      into.add(side, profile, {{sample}, Unit::bytes, {error * error}}, gate::TotalFrom::samples);
    }
  };
  HeapVerdicts verdicts;
  for (int i = 0; i < count; ++i) {
    const gate::Experiment result =
        gate::run_experiment({.threshold = threshold, .warmup_pairs = 0, .max_pairs = 8, .unit = Unit::bytes},
                             {run_pair, [] { return 0.0; }});
    verdicts.regressions += result.decision.verdict == gate::Verdict::regression ? 1 : 0;
    verdicts.passes += result.decision.verdict == gate::Verdict::pass ? 1 : 0;
    verdicts.most_pairs = std::max(verdicts.most_pairs, result.comparison.run_totals[gate::kBase].size());
  }
  return verdicts;
}

Words heap_comparison(const std::string& metric, const std::string& base, const std::string& changed) {
  const std::string program = build_path("tests/gate/allocator_user") + " ";
  return {"compare",  "--metric", metric,       "--base", program + base, "--new", program + changed,
          "--budget", "10m",      "--max-runs", "6"};
}

}  // namespace

TEST_CASE("a steady heap is decided in four pairs") {
  std::mt19937_64 random(1);
  std::normal_distribution<double> noise(0, 2500);
  const HeapVerdicts equal = heap_verdicts(20, 0.02, 2500, [&](size_t) { return 1e6 + noise(random); });
  CHECK(equal.passes == 20);
  CHECK(equal.most_pairs == 4);
  const HeapVerdicts more = heap_verdicts(
      20, 0.02, 2500, [&](size_t side) { return (side == gate::kNew ? 1.04e6 : 1e6) + noise(random); });
  CHECK(more.regressions == 20);
  CHECK(more.most_pairs == 4);
  CHECK(heap_verdicts(1, 0, 0, [](size_t) { return 1e6; }).passes == 1);
  CHECK(heap_verdicts(1, 0, 0, [](size_t side) { return 1e6 + static_cast<double>(side); }).regressions == 1);
}

TEST_CASE("equal builds whose heap varies raise few false alarms") {
  constexpr int kCount = 200;
  std::mt19937_64 random(1);
  // A threshold of 0 is the hardest case, and so is variation that is a little above the error of sampling.
  for (const double spread : {1, 2, 30}) {
    std::normal_distribution<double> noise(0, 1000 * spread);
    CAPTURE(spread);
    CHECK(heap_verdicts(kCount, 0, 1000, [&](size_t) { return 1e6 + noise(random); }).regressions <= 4);
  }
  CHECK(heap_verdicts(kCount, 0.02, 0, [&](size_t) { return random() % 2 == 0 ? 1e6 : 2e6; }).regressions <=
        4);
}

TEST_CASE("the heap's interval follows from a first run") {
  constexpr uint32_t kFirst = 1 << 19;
  const auto interval_for = [](const Profile& profile, const char* metric, double most_samples) {
    gate::HeapIntervalChoice choice;
    choice.add(profile, {.metric = metric});
    return choice.interval(0.02, most_samples);
  };
  CHECK(interval_for(ProfileBuilder().blocks("main 2", 100, kFirst).build(), "allocated", 1e6) == 1);
  // A gigabyte, whose error at an interval of R is the root of R / 1e9.
  const Profile large = ProfileBuilder().blocks("main 2000\nmain -2000", 100, kFirst).build();
  CHECK(interval_for(large, "allocated", 1e6) == 8192);
  CHECK(interval_for(large, "allocated", 1e5) == 16384);
  CHECK(interval_for(large, "leaked", 1e6) == 1024);
}

TEST_CASE("compare records the heap, and blames a call path in four pairs") {
  const Workspace here;
  Words words = heap_comparison("allocations", "100 100 0", "100 110 0");
  words.insert(words.end(), {"--markdown", "report.md", "--html", "page.html", "--keep", "kept"});
  const nlohmann::json result = here.json(1, words);
  CHECK(result["pairs"] == 4);
  CHECK(result["heap_interval"] == 1);
  CHECK(result["blame"].at(0)["function"] == "render");
  CHECK(result["blame"].at(0)["new_count"] == 110);
  CHECK_THAT(here.read("report.md"), Contains("render went from 100 to 110"));
  CHECK_THAT(here.read("page.html"), Contains("render went from 100 to 110"));
  CHECK(here.json(0, {"compare", "kept/base", "kept/new", "--metric", "peak"})["verdict"] == "pass");
}

TEST_CASE("compare finds a leak where the base has none") {
  const Workspace here;
  Words words = heap_comparison("leaked", "50 50 0", "50 50 3");
  words.insert(words.end(), {"--heap-interval", "1", "--warmup", "0", "--together", "--github"});
  const Outcome outcome = here.expect(1, words);
  CHECK_THAT(outcome.out + outcome.err, Contains("blame: remember") && Contains("0 B to 192 B") &&
                                            Contains("::error file=") && Contains("allocator_user.c"));
  CHECK_THAT(here.expect(2, {"compare", "--base", "true", "--new", "true", "--heap-interval", "1"}).err,
             Contains("--metric"));
}

}  // namespace prof::test
