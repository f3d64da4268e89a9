// Runs the two commands of `prof compare` for an experiment, and turns their recordings into runs.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "collector/gate/heap_interval.h"
#include "collector/gate/recording_warnings.h"
#include "collector/gate/reports/comparison_report.h"
#include "collector/gate/run_endings.h"
#include "collector/launch/trial_runner.h"

namespace prof::cli {

struct CompareOptions {
  gate::BySide<std::string> commands;
  gate::ExperimentPlan plan;
  bool strict = false;
  bool together = false;
  std::optional<size_t> jobs;  // pairs at once
  // Three times record's rate: both sides pay for sampling alike, and the functions' intervals narrow with
  // the number of samples.
  uint32_t frequency = 2999;
  std::string clock = "auto";
  std::optional<std::chrono::nanoseconds> timeout;
  std::optional<uint32_t> heap_interval;
  std::string keep;
  bool show_output = false;
  analysis::Selection selection;

  bool is_of_heap() const { return gate::gate_metric(selection.metric).heap != HeapMeasure::none; }
};

class CommandPair {
 public:
  // Throws Error.
  explicit CommandPair(const CompareOptions& options);

  // Throws Error if a command fails.
  void run(const gate::Round& round, gate::RunSet& into);
  size_t most_pairs_together() const;

  // Of one that fills a fixed time, if any ran. Its times are left out.
  const std::optional<gate::HarnessRun>& harness() const { return harness_; }
  std::vector<std::string> warnings() const { return warnings_.lines(); }
  bool filters_matched() const { return filters_matched_; }

  // These three are for a metric of the heap. The interval is 0 until the warm-up is over.
  uint32_t heap_interval() const { return heap_interval_; }
  double resolution() const { return resolution_; }  // see gate::decide
  const gate::Mishaps& mishaps() const { return mishaps_; }
  bool heap_is_unseen() const { return heap_is_unseen_; }

 private:
  void add_run(size_t side, const launch::Trial& trial, gate::Round::Purpose purpose, gate::RunSet& into);
  void choose_heap_interval();
  std::string advice_on_failure(size_t pairs) const;

  const CompareOptions& options_;
  launch::TrialRunner runner_;
  gate::RecordingWarnings warnings_;
  gate::Mishaps mishaps_;
  std::optional<gate::HarnessRun> harness_;
  gate::HeapIntervalChoice interval_choice_;
  uint32_t heap_interval_;
  double resolution_ = 0;
  bool heap_is_unseen_ = false;
  bool filters_matched_ = false;
  bool ran_in_turn_ = false;
  gate::BySide<size_t> kept_ = {0, 0};
};

}  // namespace prof::cli
