#include <filesystem>
#include <random>

#include "collector/base/error.h"
#include "collector/base/progress.h"
#include "collector/cli/ci_outputs.h"
#include "collector/cli/commands.h"
#include "collector/cli/recording_warnings.h"
#include "collector/cli/trial_runner.h"
#include "collector/gate/budgets.h"
#include "collector/gate/experiment.h"
#include "collector/profile/writer.h"

namespace prof {
namespace {

constexpr BySide<const char*> kRoles = {"base", "new"};
// Three times record's rate: both sides pay for sampling alike, and the functions' intervals narrow with
// the number of samples.
constexpr uint32_t kComparisonFrequency = 2999;

class CompareCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.option("--base", "CMD", commands_[kBase], "The shell command before the change").required();
    options.option("--new", "CMD", commands_[kNew], "The shell command after it").required();
    options.add({.names = "--threshold",
                 .value_name = "PERCENT",
                 .help = "The slowdown to tolerate, of total CPU time (default: 2%)",
                 .store = [this](const std::string& text) { plan_.threshold = parse_percent(text); }});
    options.option("--budget", "TIME", budget_, "Start no pair of runs that would end later (default: 60s)");
    options.flag("--strict", strict_, "Fail when the result is inconclusive");
    options.option("--warmup", "N", plan_.warmup_pairs, "Runs of each command to discard first (default: 1)");
    options.option("--min-runs", "N", min_runs_, "Runs of each to make, even past the budget (default: 2)");
    options.option("--max-runs", "N", plan_.max_pairs, "Runs of each to stop at (default: 5000)");
    options.option("--seed", "N", seed_, "Fixes the order of the runs (default: random)");
    options.option("-F,--frequency", "HZ", frequency_, "Samples per CPU second (default: 2999)");
    options.choice("--clock", {"auto", "timer"}, clock_, "As for prof record");
    options.option("--timeout", "TIME", timeout_, "End a run that takes longer, which is an error");
    options.option("--keep", "FOLDER", keep_, "Keep the profiles, in FOLDER/base and FOLDER/new");
    options.flag("--show-output", show_output_, "Pass the commands' output to stderr");
    options.selection(selection_);
    outputs_.declare(options, true);
    options.footer(
        "Exits with 0 on a pass or an inconclusive result, 1 on a regression, and 2 on an error, such as a\n"
        "command that fails.");
  }

  int run() override {
    complete_plan();
    outputs_.open();
    if (!keep_.empty()) make_keep_folders();
    const ComparisonResult result = measure();
    outputs_.write(result);
    if (result.gate && result.gate->decision.verdict == Verdict::inconclusive) {
      print_notice(strict_ ? "the comparison is inconclusive, which --strict fails"
                           : "warning: the comparison is inconclusive; --strict would fail it");
    }
    return result.gate && result.gate->fails() ? 1 : 0;
  }

 private:
  void complete_plan() {
    for (const size_t side : kSides) {
      if (commands_[side].find_first_not_of(" \t\n") == std::string::npos) {
        throw Error(fmt::format("--{} needs a command", kRoles[side]));
      }
    }
    if (budget_.count() <= 0) throw Error("--budget must be more than 0");
    if (plan_.max_pairs == 0) throw Error("--max-runs must be at least 1");
    if (min_runs_ > plan_.max_pairs) throw Error("--min-runs is more than --max-runs");
    plan_.min_pairs = min_runs_.value_or(plan_.min_pairs);
    plan_.budget_seconds = std::chrono::duration<double>(budget_).count();
    plan_.seed = seed_ ? *seed_ : std::random_device()();
  }

  // Files of an earlier comparison would pass for runs of this one.
  void make_keep_folders() const {
    for (const char* role : kRoles) {
      const std::string folder = keep_ + "/" + role;
      std::error_code error;
      std::filesystem::create_directories(folder, error);
      if (error) throw Error("cannot make " + folder + ": " + error.message());
      if (!std::filesystem::is_empty(folder)) throw Error(folder + " is not empty");
    }
  }

  std::vector<std::string> record_options() const {
    std::vector<std::string> words = {"-F", std::to_string(frequency_)};
    if (!clock_.empty()) words.insert(words.end(), {"--clock", clock_});
    if (timeout_) words.insert(words.end(), {"--timeout", fmt::format("{}us", timeout_->count() / 1000)});
    if (selection_.metric == "wall") words.emplace_back("--wall");
    return words;
  }

  ComparisonResult measure() const {
    const TrialRunner runner(record_options(), show_output_);
    const Progress progress("comparing");
    const auto start = std::chrono::steady_clock::now();
    const auto elapsed_seconds = [&] {
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    Gate gate{.threshold = plan_.threshold, .strict = strict_, .seed = plan_.seed};
    RecordingWarnings warnings;
    const auto run_once = [&](size_t side, RunSet* into) {
      const auto [profile, wall_seconds] = runner.run(kRoles[side], commands_[side]);
      if (into == nullptr) return;
      into->add(side, profile, select_samples(profile, selection_), total_source_for(selection_));
      gate.wall_seconds[side].push_back(wall_seconds);
      warnings.add(fmt::format("A run of {}", kRoles[side]), profile);
      if (!keep_.empty())
        write_profile(profile, fmt::format("{}/{}/{:04}.prof", keep_, kRoles[side], into->runs(side)));
    };
    Experiment experiment = run_experiment(plan_, {run_once, elapsed_seconds});
    if (mean(experiment.comparison.run_seconds[kBase]) == 0)
      throw Error("no sample of the base passes the filters");
    gate.decision = experiment.decision;
    gate.elapsed_seconds = elapsed_seconds();
    return {commands_, selection_.metric, std::move(experiment.comparison), {}, gate, warnings.lines()};
  }

  BySide<std::string> commands_;
  ExperimentPlan plan_;
  std::chrono::nanoseconds budget_ = std::chrono::minutes(1);
  bool strict_ = false;
  std::optional<uint64_t> min_runs_;
  std::optional<uint64_t> seed_;
  uint32_t frequency_ = kComparisonFrequency;
  std::string clock_;
  std::optional<std::chrono::nanoseconds> timeout_;
  std::string keep_;
  bool show_output_ = false;
  Selection selection_;
  CiOutputs outputs_;
};

}  // namespace

std::unique_ptr<Command> make_compare_command() { return std::make_unique<CompareCommand>(); }

}  // namespace prof
