#include "collector/gate/experiment.h"

#include <algorithm>
#include <random>

namespace prof::gate {
namespace {

// Fewer pairs can agree by luck more often than any model of the noise admits.
constexpr size_t kFirstLookPairs = 6;
// A look costs time in proportion to the runs so far, so looks thin out: each after a tenth more pairs.
constexpr size_t kLookSpacingDivisor = 10;
// Once a regression shows, go on for up to this many times as long to find a culprit, or to choose
// between rivals.
constexpr size_t kEffortToFindCulprit = 40;
constexpr size_t kEffortToChooseCulprit = 2;

}  // namespace

Experiment run_experiment(const ExperimentPlan& plan, const Subject& subject) {
  std::mt19937_64 random(plan.seed);
  size_t pairs_run = 0;
  const auto run_pair = [&](RunSet* into) {
    const size_t first = random() % 2;
    subject.run(first, into);
    subject.run(1 - first, into);
    ++pairs_run;
  };
  const auto another_pair_fits = [&] {
    const double elapsed = subject.elapsed_seconds();
    return elapsed + elapsed / static_cast<double>(pairs_run) <= plan.budget_seconds;
  };

  for (size_t pair = 0; pair < plan.warmup_pairs; ++pair) run_pair(nullptr);

  RunSet runs;
  Design design = Design::last_look();
  size_t next_look = std::max(kFirstLookPairs, plan.min_pairs);
  size_t give_up_blame_at = SIZE_MAX;
  for (size_t pairs = 1;; ++pairs) {
    run_pair(&runs);
    if (pairs >= plan.max_pairs || (pairs >= plan.min_pairs && !another_pair_fits())) break;
    if (pairs < next_look) continue;
    next_look = pairs + 1 + pairs / kLookSpacingDivisor;
    const Evidence evidence = weigh_evidence(runs.matched(), Design::interim_look());
    const Decision decision = decide(evidence, plan.threshold);
    const size_t effort = evidence.culprits.empty() ? kEffortToFindCulprit : kEffortToChooseCulprit;
    const bool regressed = decision.verdict == Verdict::regression;
    if (regressed) give_up_blame_at = std::min(give_up_blame_at, pairs * effort);
    if (decision.settled || (regressed && pairs >= give_up_blame_at)) {
      design = Design::interim_look();
      break;
    }
  }

  Experiment outcome{.comparison = compare_runs(runs.matched(), design)};
  outcome.decision = decide(outcome.comparison.evidence, plan.threshold);
  return outcome;
}

}  // namespace prof::gate
