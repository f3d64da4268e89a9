// The order of runs in a comparison, and when to stop. Running a command is left to the caller.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "collector/gate/benchmarks.h"
#include "collector/gate/cross_checks.h"
#include "collector/gate/run_set.h"
#include "collector/gate/verdict.h"

namespace prof::gate {

// Fewer pairs can agree by luck more often than any model of the noise admits.
inline constexpr size_t kFirstLookPairs = 6;
// Runs that allocate alike show no noise at all. A program that does one of two things at random gives all
// the base's runs the smaller and all the new ones the larger at most once in 4^4 times.
inline constexpr size_t kFirstUntimedLookPairs = 4;

struct ExperimentPlan {
  double threshold = 0.02;
  std::optional<double> precision;  // how far the total's interval may reach from its estimate
  double budget_seconds = 60;
  size_t warmup_pairs = 1;
  size_t min_pairs = 2;  // run even past the budget; one pair has no variance
  size_t max_pairs = 5000;
  uint64_t seed = 0;
  bool watches_elapsed_time = false;  // beside a metric that does not see it
  Unit unit = Unit::nanoseconds;
};

// Either one pair in turn, or some pairs at once, each on a CPU of its own.
struct Round {
  enum class Purpose : uint8_t { warm_up, measure, cross_check };

  Purpose purpose = Purpose::measure;
  size_t pairs_together = 0;
  size_t first = kBase;  // the side to start first
};

struct Subject {
  std::function<void(const Round&, RunSet& into)> run;
  std::function<double()> elapsed_seconds;
  // 0 for runs in turn. Asked before each round, since runs may show that the commands cannot share a CPU.
  std::function<size_t()> most_pairs_together = [] { return 0; };
  // See decide(). Asked after the warm-up, which may choose how finely to sample.
  std::function<double()> resolution = [] { return 0; };
};

// What an experiment found beyond its Comparison.
struct Outcome {
  Decision decision;
  Series elapsed_seconds;                   // of each measured run
  std::vector<BenchmarkChange> benchmarks;  // if there are any, the Comparison is of the first
  std::vector<std::string> unmatched_benchmarks;
  std::optional<ElapsedChange> elapsed;  // if it is watched
  std::optional<Interval>
      hidden_on_one_cpu;  // what runs together gave for a regression that runs in turn show
};

struct Experiment : Outcome {
  Comparison comparison;
};

Experiment run_experiment(const ExperimentPlan& plan, const Subject& subject);

}  // namespace prof::gate
