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
};

using SimulatedProgram = std::vector<SimulatedPath>;

// The program with the time of each path that contains `function` multiplied.
SimulatedProgram scaled(SimulatedProgram program, const std::string& function, double factor);

struct MachineNoise {
  double per_run = 0;        // standard deviation of the logarithm of a run's speed
  double per_function = 0;   // and of each function's within it
  double load_slowdown = 0;  // under a competing load that comes and goes
  double stall_chance = 0;   // of a run taking twice as long
};

class SimulatedMachine {
 public:
  SimulatedMachine(MachineNoise noise, uint64_t seed) : noise_(noise), random_(seed) {}

  // Sample counts are Poisson, which is the worst that a periodic sampler does.
  void run(const SimulatedProgram& program, size_t side, gate::RunSet* into);
  gate::Experiment compare(const SimulatedProgram& base, const SimulatedProgram& changed,
                           gate::ExperimentPlan plan = {});

 private:
  MachineNoise noise_;
  std::mt19937_64 random_;
  bool loaded_ = false;
  double elapsed_seconds_ = 0;
};

}  // namespace prof::test
