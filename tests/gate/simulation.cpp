#include "tests/gate/simulation.h"

#include <cmath>

#include "tests/support/strings.h"

namespace prof::test {

using namespace gate;

namespace {

constexpr int64_t kSimulatedSampleNs = 1'000'000;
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

void SimulatedMachine::run(const SimulatedProgram& program, size_t side, RunSet* into) {
  std::normal_distribution<double> normal;
  if (std::bernoulli_distribution(kLoadSwitchChance)(random_)) loaded_ = !loaded_;
  const double stall = std::bernoulli_distribution(noise_.stall_chance)(random_) ? 2 : 1;
  const double slowness = std::exp(noise_.per_run * normal(random_)) * stall;

  // The profile's one sample gives the period; each of the run's own stands for all those of a path.
  Profile profile;
  profile.samples.push_back({.value = kSimulatedSampleNs});
  std::vector<Sample> samples;
  for (const SimulatedPath& path : program) {
    const double load = loaded_ ? 1 + noise_.load_slowdown * path.load_sensitivity : 1;
    const double milliseconds = path.milliseconds * slowness * load *
                                std::exp((noise_.per_function + path.own_noise) * normal(random_));
    profile.summary.cpu_ns += std::llround(milliseconds * 1e6);
    const int64_t count = std::poisson_distribution<int64_t>(milliseconds)(random_);
    if (count == 0) continue;
    samples.push_back(
        {.value = count * kSimulatedSampleNs, .stack = append_simulated_stack(profile, path.stack)});
  }
  elapsed_seconds_ += static_cast<double>(profile.summary.cpu_ns) / 1e9;
  if (into != nullptr) into->add(side, profile, samples, TotalFrom::kernel);
}

Experiment SimulatedMachine::compare(const SimulatedProgram& base, const SimulatedProgram& changed,
                                     ExperimentPlan plan) {
  elapsed_seconds_ = 0;
  plan.seed = random_();
  return run_experiment(plan,
                        {[&](size_t side, RunSet* into) { run(side == kBase ? base : changed, side, into); },
                         [&] { return elapsed_seconds_; }});
}

}  // namespace prof::test
