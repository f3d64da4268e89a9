#include "collector/gate/experiment.h"

#include <algorithm>
#include <random>

namespace prof::gate {
namespace {

// A look costs time in proportion to the runs so far, so looks thin out: each after a tenth more pairs.
constexpr size_t kLookSpacingDivisor = 10;
// Once the verdict is known, go on for up to this many times as long to find a culprit, to choose between
// rivals, or to prove a gain and find its cause.
constexpr size_t kEffortToFindCulprit = 40;
constexpr size_t kEffortToChooseCulprit = 2;
constexpr size_t kEffortToExplainGain = 4;
// Runs together are checked by a pair in turn after this many pairs, and then each time that the pairs have
// doubled. A check must leave time for the rounds that decide.
constexpr size_t kFirstCheckPairs = 2;
constexpr double kRoundsLeftForCheck = 4;
constexpr size_t kMostChecksOfSharing = 12;
// A doubt that this many more pairs in turn do not settle is of nothing clear.
constexpr size_t kMostChecksOfDoubt = 10;

size_t effort_to_settle(const Decision& decision, const Evidence& evidence) {
  if (decision.verdict == Verdict::pass) return kEffortToExplainGain;
  return names_a_place(evidence.culprits) ? kEffortToChooseCulprit : kEffortToFindCulprit;
}

class Experimenter {
 public:
  Experimenter(const ExperimentPlan& plan, const Subject& subject)
      : plan_(plan), subject_(subject), random_(plan.seed) {}

  Experiment run();

 private:
  // The runs to judge, and their benchmarks.
  struct Look {
    Design design;
    MatchedRuns runs;
    std::vector<BenchmarkChange> benchmarks;
  };

  void run_round(Round::Purpose purpose, size_t pairs_together, RunSet& into);
  bool fits(double rounds) const;
  Design design_of_look(bool is_last);
  Design measure();
  void check_sharing(size_t pairs);
  bool is_settled(Look look, size_t pairs);
  Look look_at(const RunSet& runs, Design design) const;
  Experiment conclude(const RunSet& runs, Design design) const;
  void cross_check(Experiment& result);

  const ExperimentPlan& plan_;
  const Subject& subject_;
  std::mt19937_64 random_;
  std::array<std::optional<size_t>, 2> owed_first_;  // in turn, and together
  size_t rounds_ = 0;
  size_t looks_ = 0;
  RunSet in_turn_;
  RunSet together_;
  bool ran_together_ = false;
  SharingCost sharing_;
  size_t next_check_ = kFirstCheckPairs;
  size_t give_up_at_ = SIZE_MAX;
};

// Whatever the side that starts first gains, it loses in the next round.
void Experimenter::run_round(Round::Purpose purpose, size_t pairs_together, RunSet& into) {
  std::optional<size_t>& owed = owed_first_[pairs_together > 0 ? 1 : 0];
  const size_t first = owed ? *owed : random_() % 2;
  owed = owed || purpose == Round::Purpose::warm_up ? std::nullopt : std::optional(1 - first);
  subject_.run({purpose, pairs_together, first}, into);
  ++rounds_;
}

bool Experimenter::fits(double rounds) const {
  return subject_.elapsed_seconds() * (1 + rounds / static_cast<double>(rounds_)) <= plan_.budget_seconds;
}

void Experimenter::check_sharing(size_t pairs) {
  if (pairs < next_check_ || !fits(kRoundsLeftForCheck)) return;
  run_round(Round::Purpose::cross_check, 0, in_turn_);
  sharing_.add(in_turn_.unmatched(), together_.unmatched());
  next_check_ = pairs + 1 + (sharing_.matters() && in_turn_.runs(kBase) < kMostChecksOfSharing ? 0 : pairs);
}

Experimenter::Look Experimenter::look_at(const RunSet& runs, Design design) const {
  design.together = &runs == &together_;
  if (design.together) design.sharing_cost = sharing_.factor();
  Look look{design, runs.matched(), benchmark_changes(runs.unmatched(), design, plan_.threshold)};
  if (look.benchmarks.empty()) return look;
  look.design.comparisons = look.benchmarks.size();
  scale_to_one_iteration(look.runs.runs, look.benchmarks.front());
  return look;
}

bool Experimenter::is_settled(Look look, size_t pairs) {
  const Evidence evidence = weigh_evidence(std::move(look.runs), look.design);
  const Decision decision = decide(evidence, plan_.threshold, subject_.resolution());
  const bool is_firm = decision.verdict == Verdict::regression ||
                       (decision.verdict == Verdict::pass && decision.basis == Basis::total);
  if (is_firm) give_up_at_ = std::min(give_up_at_, pairs * effort_to_settle(decision, evidence));
  if (plan_.precision && evidence.total.reach() > *plan_.precision) return false;
  return decision.settled || (is_firm && pairs >= give_up_at_);
}

// A confidence sequence proves nothing in four pairs. So without the machine's noise, which needs many pairs,
// look k gets 1 / (k (k + 1)) of the interim looks' error rate. Satterthwaite's approximation errs up to
// twice as often as it says with so few runs, so all the rates are halved.
Design Experimenter::design_of_look(bool is_last) {
  if (plan_.unit == Unit::nanoseconds) return is_last ? Design::last_look() : Design::interim_look();
  ++looks_;
  return {.error_rate = Design::last_look().error_rate,
          .comparisons = 2 * (is_last ? 1 : looks_ * (looks_ + 1)),
          .unit = plan_.unit};
}

// Returns the design of the look that ended it.
Design Experimenter::measure() {
  const size_t first_look = plan_.unit == Unit::nanoseconds ? kFirstLookPairs : kFirstUntimedLookPairs;
  for (size_t next_look = std::max(first_look, plan_.min_pairs);;) {
    const size_t most_together = subject_.most_pairs_together();
    ran_together_ = most_together > 0;
    RunSet& runs = ran_together_ ? together_ : in_turn_;
    run_round(Round::Purpose::measure, std::min(most_together, plan_.max_pairs - runs.runs(kBase)), runs);
    const size_t pairs = runs.runs(kBase);
    if (pairs >= plan_.max_pairs || (pairs >= plan_.min_pairs && !fits(1))) return design_of_look(true);
    if (ran_together_) check_sharing(pairs);
    if (pairs < next_look) continue;
    next_look = pairs + 1 + pairs / kLookSpacingDivisor;
    const Design design = design_of_look(false);
    if (is_settled(look_at(runs, design), pairs)) return design;
  }
}

Experiment Experimenter::conclude(const RunSet& runs, Design design) const {
  Look look = look_at(runs, design);
  Experiment result{{.elapsed_seconds = series_of(runs.unmatched(), &Run::elapsed_seconds),
                     .benchmarks = std::move(look.benchmarks),
                     .unmatched_benchmarks = unmatched_benchmarks(runs.unmatched())},
                    compare_runs(std::move(look.runs), look.design)};
  result.decision = decide(result.comparison.evidence, plan_.threshold, subject_.resolution());
  return result;
}

// CPU time does not see waiting, and one CPU does not see threads that get in each other's way.
void Experimenter::cross_check(Experiment& result) {
  const Interval measured = result.comparison.evidence.total;
  const auto cpu_time_is_in_doubt = [&] {
    const Interval in_turn = change_in_turn(in_turn_.unmatched(), &Run::total);
    return ran_together_ && seems_to_exceed(in_turn, std::max(measured.high, plan_.threshold));
  };
  for (size_t check = 0; check < kMostChecksOfDoubt && in_turn_.runs(kBase) < plan_.max_pairs && fits(1);
       ++check) {
    if (!elapsed_time_is_in_doubt(in_turn_.unmatched(), plan_.threshold) && !cpu_time_is_in_doubt()) break;
    run_round(Round::Purpose::cross_check, 0, in_turn_);
  }
  if (cpu_time_is_in_doubt()) {
    Experiment in_turn = conclude(in_turn_, Design::last_look());
    if (in_turn.comparison.evidence.total.low > std::max(measured.high, plan_.threshold)) {
      result = std::move(in_turn);
      result.hidden_on_one_cpu = measured;
    }
  }
  result.elapsed = elapsed_change(in_turn_.unmatched(), together_.unmatched(),
                                  plan_.threshold + std::max(measured.estimate, 0.0));
}

Experiment Experimenter::run() {
  for (size_t pair = 0; pair < plan_.warmup_pairs; ++pair) {
    RunSet discarded;
    run_round(Round::Purpose::warm_up, 0, discarded);
  }
  const Design design = measure();
  Experiment result = conclude(ran_together_ ? together_ : in_turn_, design);
  if (plan_.watches_elapsed_time && result.decision.verdict != Verdict::regression &&
      result.benchmarks.empty())
    cross_check(result);
  return result;
}

}  // namespace

Experiment run_experiment(const ExperimentPlan& plan, const Subject& subject) {
  return Experimenter(plan, subject).run();
}

}  // namespace prof::gate
