#include <catch2/catch.hpp>
#include <cmath>

#include "tests/gate/simulation.h"

namespace prof::test {

using namespace gate;

TEST_CASE("intervals agree with the textbook") {
  const Design files = Design::of_files();
  CHECK(critical_value(files, 10, 1) == Approx(2.228).margin(0.001));
  CHECK(critical_value(files, 10, 5) == Approx(3.169).margin(0.001));
  CHECK(std::isinf(critical_value(files, 0, 1)));

  const Series series = {{{1, 2, 3, 4}, {3, 3, 6, 8}}};
  const Difference paired = mean_difference(series, true, {});
  CHECK(paired.value == Approx(2.5));
  CHECK(paired.standard_error == Approx(std::sqrt(5.0 / 12)));
  const Difference welch = mean_difference(series, false, {});
  CHECK(welch.standard_error == Approx(std::sqrt(23.0 / 12)));
  CHECK(welch.degrees_of_freedom == Approx(4.547).margin(0.001));
}

TEST_CASE("one wild pair does not move a trimmed difference") {
  const Series series = {{std::vector<double>(10), {1, 1, 1, 1, 1, 1, 1, 1, 1, 500}}};
  CHECK(trimmed_difference(series, true, {}).value == Approx(1));
}

TEST_CASE("sequential intervals hold at every look, where fixed ones do not") {
  constexpr int kExperiments = 600;
  constexpr size_t kLooks = 100;
  const auto misses_under = [&](Design design) {
    design.error_rate = 0.05;
    std::vector<double> critical(kLooks);
    for (size_t look = 0; look < kLooks; ++look)
      critical[look] = critical_value(design, static_cast<double>(look), 1);
    std::mt19937_64 random(2);
    std::normal_distribution<double> normal;
    int misses = 0;
    for (int i = 0; i < kExperiments; ++i) {
      Series series;
      for (size_t look = 0; look < kLooks; ++look) {
        for (const size_t side : kSides) series[side].push_back(normal(random));
        if (mean_difference(series, true, {}).score() <= critical[look]) continue;
        ++misses;
        break;
      }
    }
    return static_cast<double>(misses) / kExperiments;
  };
  CHECK(misses_under(Design::interim_look()) < 0.05);
  CHECK(misses_under(Design::last_look()) > 0.25);
}

TEST_CASE("simulated: equal builds raise at most one false alarm in a hundred") {
  const SimulatedProgram program = typical_program();
  const VerdictCounts shared = simulate(200, kSharedMachine, program, program);
  CHECK(shared.regressions <= 2);
  CHECK(shared.passes >= 120);
  CHECK(simulate(100, kWildMachine, program, program).regressions <= 1);
  CHECK(simulate(100, kWildMachine, program, program, "", {.budget_seconds = 6}).regressions <= 1);
  const VerdictCounts quiet = simulate(50, kQuietMachine, program, program);
  CHECK(quiet.passes == 50);
  CHECK(quiet.mean_pairs < 12);
}

TEST_CASE("simulated: a slowdown just under the threshold is rarely failed") {
  const SimulatedProgram program = typical_program();
  CHECK(simulate(100, kSharedMachine, program, scaled(program, "parse", 1.07)).regressions <= 3);
}

TEST_CASE("simulated: five percent more time inside one function is caught and blamed on it") {
  const SimulatedProgram program = typical_program();
  const SimulatedProgram slower = scaled(program, "parse", 1.2);
  const VerdictCounts shared = simulate(100, kSharedMachine, program, slower, "parse");
  CHECK(shared.blamed >= 90);
  CHECK(shared.regressions >= 95);
  CHECK(shared.passes == 0);
  CHECK(simulate(40, kQuietMachine, program, slower, "parse").blamed >= 36);
}

TEST_CASE("simulated: seconds name the culprit where short runs leave shares in doubt") {
  const SimulatedProgram program = {
      {"main;parse", 11}, {"main;lookup", 8}, {"main;score", 11}, {"main;render", 10}};
  const MachineNoise steady = {0.005, 0.03, 0, 0};
  CHECK(simulate(100, steady, program, scaled(program, "parse", 1.25), "parse").blamed >= 95);
  CHECK(simulate(100, steady, program, scaled(program, "main", 1.07)).blamed >= 95);
}

TEST_CASE("simulated: one erratic function neither hides a slowdown nor escapes blame") {
  const SimulatedProgram program = {
      {"main;parse", 100}, {"main;lookup", 100, 1.5, 0.5}, {"main;score", 100}, {"main;render", 100}};
  const VerdictCounts beside = simulate(40, kSharedMachine, program, scaled(program, "parse", 1.25), "parse");
  CHECK(beside.blamed >= 34);
  CHECK(simulate(100, kSharedMachine, program, program).regressions <= 1);
  CHECK(simulate(20, kSharedMachine, program, scaled(program, "lookup", 2), "lookup").blamed >= 18);
  CHECK(simulate(40, kSharedMachine, program, scaled(program, "lookup", 1.25)).passes <= 2);
}

TEST_CASE("a slowdown of everything is caught and blamed on no function") {
  const SimulatedProgram program = typical_program();
  const VerdictCounts counts = simulate(50, kSharedMachine, program, scaled(program, "main", 1.2));
  CHECK(counts.regressions == 50);
  CHECK(counts.blamed >= 48);
}

TEST_CASE("simulated: a speed-up does not make its neighbours look guilty") {
  const SimulatedProgram program = typical_program();
  const auto noise = GENERATE(kSharedMachine, kWildMachine);
  CHECK(simulate(20, noise, program, scaled(program, "parse", 0.7)).regressions == 0);
  CHECK(simulate(20, noise, program, scaled(program, "main", 0.9)).regressions == 0);
  // In shares, this is the same as a slower `parse`.
  CHECK(simulate(20, noise, program, scaled(scaled(program, "main", 0.85), "parse", 1 / 0.85)).regressions ==
        0);
}

TEST_CASE("simulated: a slowdown that a larger speed-up pays for passes") {
  const SimulatedProgram program = typical_program();
  const SimulatedProgram traded = scaled(scaled(program, "parse", 1.2), "score", 0.5);
  CHECK(simulate(30, kSharedMachine, program, traded).regressions == 0);
}

TEST_CASE("simulated: a function that is most or all of the program is blamed too") {
  const SimulatedProgram most = {{"main;solve", 320}, {"main;load", 80}};
  CHECK(simulate(30, kSharedMachine, most, scaled(most, "solve", 1.2), "solve").blamed >= 27);
  const SimulatedProgram all = {{"main;solve", 400}};
  CHECK(simulate(30, kSharedMachine, all, scaled(all, "solve", 1.2), "solve").blamed >= 27);
}

TEST_CASE("a comparison keeps its budget and alternates at random") {
  std::string order;
  double clock = 0;
  SimulatedMachine machine(kWildMachine, 3);
  const auto run = [&](const Round& round, RunSet& into) {
    for (const size_t side : {round.first, 1 - round.first}) {
      order += round.purpose == Round::Purpose::warm_up ? 'w' : "bn"[side];
      clock += 1;
      machine.run(typical_program(), side, &into);
    }
  };
  const Experiment result = run_experiment({.budget_seconds = 31}, {run, [&] { return clock; }});
  CHECK(result.decision.verdict == Verdict::inconclusive);
  REQUIRE(order.size() == 30);
  CHECK(order.starts_with("ww"));
  for (size_t i = 2; i < order.size(); i += 4)
    CHECK((order.substr(i, 4) == "bnnb" || order.substr(i, 4) == "nbbn"));
  CHECK_THAT(order, Catch::Contains("bnnb") && Catch::Contains("nbbn"));
}

TEST_CASE("a diff of equal builds marks nothing, however many files it has") {
  const auto files = GENERATE(BySide<int>{1, 1}, BySide<int>{2, 2}, BySide<int>{1, 4}, BySide<int>{6, 6});
  SimulatedMachine machine({0.05, 0.02, 0, 0}, 4);
  int marked = 0;
  for (int i = 0; i < 100; ++i) {
    RunSet runs;
    for (const size_t side : kSides) {
      for (int file = 0; file < files[side]; ++file) machine.run(typical_program(), side, &runs);
    }
    bool any = false;
    for (const FunctionChange& row : compare_runs(runs.matched(), Design::of_files()).functions) {
      any = any || row.self.trend != Trend::within_noise || row.total.trend != Trend::within_noise;
    }
    marked += any ? 1 : 0;
  }
  CHECK(marked <= 5);
}

}  // namespace prof::test
