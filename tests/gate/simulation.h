// Comparisons of imagined programs on an imagined machine. No clock is read.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "collector/gate/experiment.h"

namespace prof::test {

struct SimulatedPath {
  std::string stack;  // "main;parse"
  double milliseconds = 0;
  double load_sensitivity = 1;  // code that waits for memory suffers more from a neighbour
  double own_noise = 0;         // beyond the machine's per_function
  double sharing_cost = 0;      // how much longer it takes while the other command empties the cache
  double contention = 0;        // and while its threads run in parallel
  double waiting_milliseconds = 0;
};

using SimulatedProgram = std::vector<SimulatedPath>;

// The program with the time of each path that contains `function` multiplied.
SimulatedProgram scaled(SimulatedProgram program, const std::string& function, double factor);

struct MachineNoise {
  double per_run = 0;        // standard deviation of the logarithm of a run's speed
  double per_function = 0;   // and of each function's within it
  double load_slowdown = 0;  // under a competing load that comes and goes
  double stall_chance = 0;   // of a run taking twice as long
  double together = 0.012;   // the standard deviation that is left between two runs on one CPU
  double sample_milliseconds = 1;
};

class SimulatedMachine {
 public:
  SimulatedMachine(MachineNoise noise, uint64_t seed) : noise_(noise), random_(seed) {}

  // Sample counts are Poisson, which is the worst that a periodic sampler does.
  void run(const SimulatedProgram& program, size_t side, gate::RunSet* into);
  gate::Experiment compare(const SimulatedProgram& base, const SimulatedProgram& changed,
                           gate::ExperimentPlan plan = {}, size_t pairs_together = 0);

 private:
  // What the machine does to all that runs at one time.
  double next_slowness();
  // `shared` is how much of the run has the other command beside it.
  void run_at(const SimulatedProgram& program, double slowness, double shared, size_t side,
              gate::RunSet* into);
  void run_together(const gate::BySide<SimulatedProgram>& programs, gate::RunSet& into);

  MachineNoise noise_;
  std::mt19937_64 random_;
  bool loaded_ = false;
  double elapsed_seconds_ = 0;
};

// 400 ms, of which `parse` is a quarter. `hash` and `copy` have several callers.
SimulatedProgram typical_program();

inline constexpr MachineNoise kQuietMachine = {0.005, 0.005, 0, 0};
inline constexpr MachineNoise kSharedMachine = {0.06, 0.02, 0.35, 0.03};
inline constexpr MachineNoise kWildMachine = {0.25, 0.05, 0.6, 0.1};

struct VerdictCounts {
  int regressions = 0;
  int passes = 0;
  int blamed = 0;  // regressions with the expected function first, or with none if none is expected
  double mean_pairs = 0;
};

VerdictCounts simulate(int count, MachineNoise noise, const SimulatedProgram& base,
                       const SimulatedProgram& changed, const std::string& culprit = "",
                       const gate::ExperimentPlan& plan = {}, size_t pairs_together = 0);

}  // namespace prof::test
