// What an experiment does with runs together, on an imagined machine.
#include <catch2/catch.hpp>

#include "tests/gate/simulation.h"

namespace prof::test {

using namespace gate;

namespace {

// Noisy, and sampled at the kernel's tick.
constexpr MachineNoise kCiMachine = {0.1, 0.01, 0.35, 0.03, 0.012, 4};
constexpr ExperimentPlan kHalfMinute = {.budget_seconds = 30, .watches_elapsed_time = true};

// How many of `count` experiments together give a result that `holds`.
int count_together(int count, const SimulatedProgram& base, const SimulatedProgram& changed,
                   const std::function<bool(const Experiment&)>& holds,
                   const ExperimentPlan& plan = kHalfMinute) {
  SimulatedMachine machine(kCiMachine, 5);
  int found = 0;
  for (int i = 0; i < count; ++i) found += holds(machine.compare(base, changed, plan, 1)) ? 1 : 0;
  return found;
}

SimulatedProgram with_each_path(SimulatedProgram program, double SimulatedPath::*field, double value) {
  for (SimulatedPath& path : program) path.*field = value;
  return program;
}

bool elapsed_growth_is_shown(const Experiment& result) { return result.elapsed && result.elapsed->grew; }

}  // namespace

TEST_CASE("simulated: runs together decide what runs in turn cannot") {
  const SimulatedProgram program = typical_program();
  const size_t pairs_at_once = GENERATE(1, 4);
  const VerdictCounts equal = simulate(100, kCiMachine, program, program, "", kHalfMinute, pairs_at_once);
  CHECK(equal.regressions == 0);
  CHECK(equal.passes >= 98);
  const SimulatedProgram slower = scaled(program, "read", 1.8);
  const VerdictCounts together =
      simulate(50, kCiMachine, program, slower, "read", kHalfMinute, pairs_at_once);
  CHECK(together.regressions >= 48);
  CHECK(together.blamed >= 45);
  CHECK(simulate(20, kCiMachine, program, slower, "read", kHalfMinute).regressions < 10);
}

TEST_CASE("simulated: a small slowdown of everything is seldom blamed on a function") {
  const SimulatedProgram program = typical_program();
  const VerdictCounts counts =
      simulate(50, kCiMachine, program, scaled(program, "main", 1.05), "", kHalfMinute, 1);
  CHECK(counts.regressions == 50);
  CHECK(counts.blamed >= 45);
}

TEST_CASE("simulated: growth that is spread under one function is put there, and marked") {
  SimulatedProgram program = typical_program();
  for (SimulatedPath& path : program) path.stack.insert(path.stack.find(';'), ";step;execute");
  // A real run's samples add up to its total, which random counts approach only when there are many.
  SimulatedMachine machine({.per_run = 0.1, .sample_milliseconds = 0.05}, 9);
  int enclosed = 0;
  for (int i = 0; i < 20; ++i) {
    const Experiment result = machine.compare(program, scaled(program, "execute", 1.2), {}, 1);
    const std::vector<Culprit>& culprits = result.comparison.evidence.culprits;
    enclosed +=
        !culprits.empty() && culprits[0].function.name == "execute" && culprits[0].only_encloses ? 1 : 0;
  }
  CHECK(enclosed >= 15);
}

TEST_CASE("simulated: a new function that calls old ones is not taken for a slowdown of everything") {
  const SimulatedProgram base = {
      {"main;eval", 50}, {"main;eval;a", 40}, {"main;eval;b", 40}, {"main;eval;c", 40}};
  SimulatedProgram changed = base;
  for (const char* callee : {"", ";a", ";b", ";c"})
    changed.push_back({std::string("main;eval;lower") + callee, 30});
  CHECK(count_together(10, base, changed, [](const Experiment& result) {
          const std::vector<Culprit>& culprits = result.comparison.evidence.culprits;
          return !culprits.empty() && culprits[0].function.name == "lower";
        }) >= 7);
}

TEST_CASE(
    "simulated: two functions that multiply the time between them are not called a slowdown of everything") {
  const SimulatedProgram base = {{"main;a", 1, 1, 0.8}, {"main;b", 8, 1, 0.8}, {"main;c", 45, 1, 0.3}};
  const SimulatedProgram changed = scaled(scaled(base, "a", 150), "b", 18);
  SimulatedMachine machine(kSharedMachine, 3);
  int spread_out = 0;
  for (int i = 0; i < 50; ++i)
    spread_out += machine.compare(base, changed, {.max_pairs = 6}).comparison.evidence.spread_out ? 1 : 0;
  CHECK(spread_out == 0);
}

TEST_CASE("simulated: a function that is nearly the whole program is named, though the rest moved with it") {
  const SimulatedProgram slow = {{"main;parse", 1000}, {"main;start", 20}};
  const SimulatedProgram fast = scaled(slow, "main", 0.1);
  SimulatedMachine machine(kWildMachine, 3);
  int named = 0;
  for (int i = 0; i < 25; ++i) {
    named += machine.compare(slow, fast).comparison.evidence.gains.empty() ? 0 : 1;
    named += machine.compare(fast, slow).comparison.evidence.culprits.empty() ? 0 : 1;
  }
  CHECK(named >= 48);
}

TEST_CASE("simulated: the cost of sharing a CPU does not shrink a change") {
  const SimulatedProgram program = with_each_path(typical_program(), &SimulatedPath::sharing_cost, 1);
  // Uncorrected, this is 3%.
  CHECK(count_together(20, program, scaled(program, "main", 1.06), [](const Experiment& result) {
          return result.decision.change.low < 0.06 && result.decision.change.estimate > 0.04;
        }) >= 17);
  CHECK(count_together(50, typical_program(), typical_program(), [](const Experiment& result) {
          return result.comparison.design.sharing_cost.estimate != 1;
        }) <= 3);
}

TEST_CASE("simulated: contention that one CPU hides is caught by pairs in turn") {
  const SimulatedProgram program = typical_program();
  CHECK(count_together(20, program, with_each_path(program, &SimulatedPath::contention, 1.5),
                       [](const Experiment& result) {
                         return result.decision.verdict == Verdict::regression && result.hidden_on_one_cpu &&
                                !result.comparison.design.together;
                       }) >= 18);
}

TEST_CASE("simulated: growth of elapsed time is shown beside a pass, and not by chance") {
  const SimulatedProgram program = typical_program();
  SimulatedProgram waiting = program;
  waiting[0].waiting_milliseconds = 400;
  CHECK(count_together(20, program, waiting, elapsed_growth_is_shown) >= 17);
  CHECK(count_together(100, program, program, elapsed_growth_is_shown) <= 3);
}

TEST_CASE("simulated: a gain is proven and its function named") {
  const SimulatedProgram program = typical_program();
  CHECK(count_together(20, program, scaled(program, "score", 0.5), [](const Experiment& result) {
          const std::vector<Culprit>& gains = result.comparison.evidence.gains;
          return result.decision.improved() && !gains.empty() && gains[0].function.name == "score" &&
                 gains[0].time.change.estimate == Approx(-0.11).margin(0.04);
        }) >= 18);
  CHECK(count_together(100, program, program,
                       [](const Experiment& result) { return result.decision.improved(); }) <= 2);
}

TEST_CASE("an experiment goes on until it has the precision that was asked for") {
  SimulatedMachine machine(kCiMachine, 6);
  const SimulatedProgram program = typical_program();
  CHECK(machine.compare(program, program, {.threshold = 0.1}, 1).decision.change.reach() > 0.005);
  const Experiment precise =
      machine.compare(program, program, {.threshold = 0.1, .precision = 0.005, .budget_seconds = 1000}, 1);
  CHECK(precise.decision.change.reach() == Approx(0.0045).margin(0.0005));
}

TEST_CASE("runs together show a longer wait when the budget has no room for a pair in turn") {
  SimulatedMachine machine(kQuietMachine, 8);
  SimulatedProgram waiting = typical_program();
  waiting[0].waiting_milliseconds = 2000;
  CHECK(elapsed_growth_is_shown(
      machine.compare(typical_program(), waiting, {.budget_seconds = 12, .watches_elapsed_time = true}, 1)));
}

TEST_CASE("the correction for sharing a CPU widens an interval, and takes no gain past all of the time") {
  const Design design = {.sharing_cost = {2, 1.5, 3}};
  const Interval slower = design.as_if_alone({0.02, 0.01, 0.03});
  CHECK((std::vector{slower.estimate, slower.low, slower.high}) == std::vector{0.04, 0.015, 0.09});
  CHECK(design.as_if_alone({-0.9, -0.95, -0.85}).low > -1);
}

TEST_CASE("the worst benchmark stands for all, and one that a side lacks is named") {
  BySide<std::vector<Run>> runs;
  for (int i = 0; i < 8; ++i) {
    const double noise = 1 + 0.001 * i;
    runs[kBase].push_back({.benchmarks = {{"fast", 2}, {"slow", 1}, {"gone", 1}}});
    runs[kNew].push_back({.benchmarks = {{"fast", noise}, {"slow", 1.1 * noise}}});
  }
  const auto first_at = [&](double threshold) {
    return benchmark_changes(runs, Design::last_look(), threshold).at(0).name;
  };
  CHECK(first_at(0.02) == "slow");
  CHECK(first_at(0.5) == "slow");
  CHECK(unmatched_benchmarks(runs) == std::vector<std::string>{"gone"});
}

TEST_CASE("pairs at once stop at the most runs") {
  SimulatedMachine machine(kCiMachine, 7);
  const Experiment result =
      machine.compare(typical_program(), typical_program(), {.min_pairs = 10, .max_pairs = 10}, 4);
  CHECK(result.elapsed_seconds[kNew].size() == 10);
}

}  // namespace prof::test
