// Compares the times per iteration that a harness reported, in place of its total time.
#pragma once

#include <string>
#include <vector>

#include "collector/gate/matched_runs.h"

namespace prof::gate {

struct BenchmarkChange {
  std::string name;
  Series seconds;  // of one iteration
  Interval change;
};

// Those that every run reported, with intervals that hold together. The first stands for all: it is the
// worst, or the best if all are within `threshold` and some only gained.
std::vector<BenchmarkChange> benchmark_changes(const BySide<std::vector<Run>>& runs, Design design,
                                               double threshold);

// The names of those that some runs reported and others did not.
std::vector<std::string> unmatched_benchmarks(const BySide<std::vector<Run>>& runs);

// Turns each run into one iteration of `benchmark`. Samples do not say which of several benchmarks they
// belong to, so they are kept only if it ran alone.
void scale_to_one_iteration(BySide<std::vector<Run>>& runs, const BenchmarkChange& benchmark);

}  // namespace prof::gate
