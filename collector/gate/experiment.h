// The order of runs in a comparison, and when to stop. Running a command is left to the caller.
#pragma once

#include <cstdint>
#include <functional>

#include "collector/gate/run_set.h"
#include "collector/gate/verdict.h"

namespace prof::gate {

struct ExperimentPlan {
  double threshold = 0.02;
  double budget_seconds = 60;
  size_t warmup_pairs = 1;
  size_t min_pairs = 2;  // run even past the budget; one pair has no variance
  size_t max_pairs = 5000;
  uint64_t seed = 0;
};

struct Subject {
  std::function<void(size_t side, RunSet* into)> run;  // null for a warm-up
  std::function<double()> elapsed_seconds;
};

struct Experiment {
  Comparison comparison;
  Decision decision;
};

Experiment run_experiment(const ExperimentPlan& plan, const Subject& subject);

}  // namespace prof::gate
