#include "tests/gate/simulation.h"

#include <catch2/catch.hpp>
#include <cmath>

#include "tests/support/strings.h"

namespace prof::test {

using namespace gate;

namespace {

constexpr double kLoadSwitchChance = 0.15;

StackId append_simulated_stack(Profile& profile, const std::string& stack) {
  StackId parent = kNone;
  for (const std::string& name : split_at(stack, ';')) {
    const auto id = static_cast<uint32_t>(profile.stacks.size());
    profile.functions.push_back({.name = name, .file = "/src/app.c", .line = 1});
    profile.locations.push_back({.frames = {{.function = id}}});
    profile.stacks.push_back({parent, id});
    parent = id;
  }
  return parent;
}

}  // namespace

SimulatedProgram scaled(SimulatedProgram program, const std::string& function, double factor) {
  for (SimulatedPath& path : program) {
    if ((";" + path.stack + ";").find(";" + function + ";") != std::string::npos) path.milliseconds *= factor;
  }
  return program;
}

double SimulatedMachine::next_slowness() {
  if (std::bernoulli_distribution(kLoadSwitchChance)(random_)) loaded_ = !loaded_;
  const double stall = std::bernoulli_distribution(noise_.stall_chance)(random_) ? 2 : 1;
  return std::exp(noise_.per_run * std::normal_distribution<double>()(random_)) * stall;
}

void SimulatedMachine::run(const SimulatedProgram& program, size_t side, RunSet* into) {
  run_at(program, next_slowness(), 0, side, into);
}

void SimulatedMachine::run_at(const SimulatedProgram& program, double slowness, double shared, size_t side,
                              RunSet* into) {
  std::normal_distribution<double> normal;
  const int64_t sample_ns = std::llround(noise_.sample_milliseconds * 1e6);
  // The profile's one sample gives the period; each of the run's own stands for all those of a path.
  Profile profile;
  profile.samples.push_back({.value = sample_ns});
  std::vector<Sample> samples;
  double waiting_seconds = 0;
  for (const SimulatedPath& path : program) {
    const double load = loaded_ ? 1 + noise_.load_slowdown * path.load_sensitivity : 1;
    const double company = shared > 0 ? 1 + path.sharing_cost * shared : 1 + path.contention;
    const double milliseconds = path.milliseconds * slowness * load * company *
                                std::exp((noise_.per_function + path.own_noise) * normal(random_));
    profile.summary.cpu_ns += std::llround(milliseconds * 1e6);
    waiting_seconds += path.waiting_milliseconds / 1e3;
    const int64_t count =
        std::poisson_distribution<int64_t>(milliseconds / noise_.sample_milliseconds)(random_);
    if (count == 0) continue;
    samples.push_back({.value = count * sample_ns, .stack = append_simulated_stack(profile, path.stack)});
  }
  const double seconds = static_cast<double>(profile.summary.cpu_ns) / 1e9 + waiting_seconds;
  elapsed_seconds_ += seconds;
  if (into != nullptr) into->add(side, profile, {samples}, TotalFrom::kernel).elapsed_seconds = seconds;
}

// The longer one ends alone.
void SimulatedMachine::run_together(const BySide<SimulatedProgram>& programs, RunSet& into) {
  BySide<double> lengths = {0, 0};
  for (const size_t side : kSides) {
    for (const SimulatedPath& path : programs[side]) lengths[side] += path.milliseconds;
  }
  const double slowness = next_slowness();
  for (const size_t side : kSides) {
    const double own = std::exp(noise_.together / std::sqrt(2) * std::normal_distribution<double>()(random_));
    run_at(programs[side], slowness * own, std::ranges::min(lengths) / lengths[side], side, &into);
  }
}

Experiment SimulatedMachine::compare(const SimulatedProgram& base, const SimulatedProgram& changed,
                                     ExperimentPlan plan, size_t pairs_together) {
  elapsed_seconds_ = 0;
  plan.seed = random_();
  const BySide<SimulatedProgram> programs = {base, changed};
  const auto run_round = [&](const Round& round, RunSet& into) {
    for (size_t pair = 0; pair < round.pairs_together; ++pair) run_together(programs, into);
    if (round.pairs_together > 0) return;
    for (const size_t side : {round.first, 1 - round.first}) run(programs[side], side, &into);
  };
  return run_experiment(plan, {run_round, [&] { return elapsed_seconds_; }, [&] { return pairs_together; }});
}

SimulatedProgram typical_program() {
  return {{"main;load;parse", 60},
          {"main;load;parse;hash", 25},
          {"main;load;parse;copy", 15, 1.3},
          {"main;load;read", 20},
          {"main;solve;lookup", 70, 1.3},
          {"main;solve;lookup;hash", 30},
          {"main;solve;score", 90, 0.8},
          {"main;render", 60},
          {"main;render;copy", 28, 1.3},
          {"main;render;log", 1.5},
          {"main;usage", 0.5}};
}

VerdictCounts simulate(int count, MachineNoise noise, const SimulatedProgram& base,
                       const SimulatedProgram& changed, const std::string& culprit,
                       const ExperimentPlan& plan, size_t pairs_together) {
  SimulatedMachine machine(noise, 1);
  VerdictCounts counts;
  for (int i = 0; i < count; ++i) {
    const Experiment result = machine.compare(base, changed, plan, pairs_together);
    const std::vector<Culprit>& culprits = result.comparison.evidence.culprits;
    counts.mean_pairs += static_cast<double>(result.comparison.run_totals[kBase].size()) / count;
    if (result.decision.verdict == Verdict::pass) ++counts.passes;
    if (result.decision.verdict != Verdict::regression) continue;
    ++counts.regressions;
    if ((culprits.empty() ? "" : culprits.front().function.name) == culprit) ++counts.blamed;
  }
  UNSCOPED_INFO(counts.regressions << " regressions, " << counts.blamed << " rightly blamed, "
                                   << counts.passes << " passes of " << count << "; " << counts.mean_pairs
                                   << " pairs each");
  return counts;
}

}  // namespace prof::test
