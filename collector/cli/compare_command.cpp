#include <filesystem>
#include <random>

#include "collector/base/progress.h"
#include "collector/cli/commands.h"
#include "collector/gate/experiment.h"
#include "collector/gate/recording_warnings.h"
#include "collector/launch/trial_runner.h"
#include "collector/profile/writer.h"

namespace prof::cli {
namespace {

struct CompareOptions {
  gate::BySide<std::string> commands;
  gate::ExperimentPlan plan;
  bool strict = false;
  // Three times record's rate: both sides pay for sampling alike, and the functions' intervals narrow with
  // the number of samples.
  uint32_t frequency = 2999;
  std::string clock = "auto";
  std::optional<std::chrono::nanoseconds> timeout;
  std::string keep;
  bool show_output = false;
  analysis::Selection selection;
};

// Refuses folders that hold files, which a later diff would take for runs of this comparison.
void make_keep_folders(const std::string& keep) {
  for (const char* side : gate::kSideNames) {
    const std::string folder = keep + "/" + side;
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error) throw Error("cannot make " + folder + ": " + error.message());
    if (!std::filesystem::is_empty(folder)) throw Error(folder + " is not empty");
  }
}

Arguments record_options(const CompareOptions& options) {
  Arguments words = {"-F", std::to_string(options.frequency), "--clock", options.clock};
  if (options.timeout) words.push_back(fmt::format("--timeout={}us", options.timeout->count() / 1000));
  if (options.selection.metric == "wall") words.emplace_back("--wall");
  return words;
}

gate::ComparisonResult compare_commands(const CompareOptions& options) {
  const launch::TrialRunner runner(record_options(options), options.show_output);
  const Progress progress("comparing");
  const auto start = std::chrono::steady_clock::now();
  const auto elapsed_seconds = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  const analysis::Selection& selection = options.selection;
  gate::Gate gate{.threshold = options.plan.threshold, .strict = options.strict, .seed = options.plan.seed};
  gate::RecordingWarnings warnings;
  const auto run_once = [&](size_t side, gate::RunSet* into) {
    const auto [profile, wall_seconds] = runner.run(gate::kSideNames[side], options.commands[side]);
    if (into == nullptr) return;
    into->add(side, profile, analysis::select_samples(profile, selection), gate::total_source_for(selection));
    gate.wall_seconds[side].push_back(wall_seconds);
    warnings.add(side, fmt::format("A run of {}", gate::kSideNames[side]), profile);
    if (options.keep.empty()) return;
    write_profile(profile,
                  fmt::format("{}/{}/{:04}.prof", options.keep, gate::kSideNames[side], into->runs(side)));
  };
  gate::Experiment experiment = gate::run_experiment(options.plan, {run_once, elapsed_seconds});
  if (gate::mean(experiment.comparison.run_seconds[gate::kBase]) == 0)
    throw Error("no sample of the base passes the filters");
  gate.decision = experiment.decision;
  gate.elapsed_seconds = elapsed_seconds();
  return {options.commands, selection.metric, std::move(experiment.comparison), {}, gate, warnings.lines()};
}

}  // namespace

int compare_command(CLI::App& app, const Arguments& arguments) {
  CompareOptions options;
  gate::ExperimentPlan& plan = options.plan;
  std::optional<uint64_t> seed;
  gate::CiOutputOptions output_options;
  const auto store_threshold = [&](const std::string& text) { plan.threshold = gate::parse_percent(text); };
  const auto store_budget = [&](auto& text) {
    plan.budget_seconds = to_seconds(parse_duration(text).count());
  };
  add_value(app, "--base", "CMD", options.commands[gate::kBase], "The shell command before the change")
      ->required();
  add_value(app, "--new", "CMD", options.commands[gate::kNew], "The shell command after it")->required();
  add_parsed(app, "--threshold", "PERCENT", store_threshold,
             "The slowdown to tolerate, of total CPU time (default: 2%)");
  add_parsed(app, "--budget", "TIME", store_budget,
             "Start no pair of runs that would end later (default: 60s)");
  app.add_flag("--strict", options.strict, "Fail when the result is inconclusive");
  add_value(app, "--warmup", "N", plan.warmup_pairs, "Runs of each command to discard first (default: 1)");
  add_value(app, "--min-runs", "N", plan.min_pairs,
            "Runs of each to make, even past the budget (default: 2)");
  add_value(app, "--max-runs", "N", plan.max_pairs, "Runs of each to stop at (default: 5000)");
  add_value(app, "--seed", "N", seed, "Fixes the order of the runs (default: random)");
  add_value(app, "-F,--frequency", "HZ", options.frequency, "Samples per CPU second (default: 2999)");
  add_choice(app, "--clock", {"auto", "timer"}, options.clock, "As for prof record");
  add_value(app, "--timeout", "TIME", options.timeout, "End a run that takes longer, which is an error");
  add_value(app, "--keep", "FOLDER", options.keep, "Keep the profiles, in FOLDER/base and FOLDER/new");
  app.add_flag("--show-output", options.show_output, "Pass the commands' output to stderr");
  add_selection(app, options.selection);
  add_ci_outputs(app, output_options, true);
  app.footer(
      "Exits with 0 on a pass or an inconclusive result, 1 on a regression, and 2 on an error, such as a\n"
      "command that fails.");
  parse_arguments(app, arguments);
  for (const size_t side : gate::kSides) {
    if (options.commands[side].find_first_not_of(" \t\n") == std::string::npos) {
      throw Error(fmt::format("--{} needs a command", gate::kSideNames[side]));
    }
  }
  if (plan.budget_seconds <= 0) throw Error("--budget must be more than 0");
  if (plan.max_pairs == 0) throw Error("--max-runs must be at least 1");
  if (app.count("--min-runs") > 0 && plan.min_pairs > plan.max_pairs)
    throw Error("--min-runs is more than --max-runs");
  gate::time_metric(options.selection.metric);  // refuses another before the first run
  plan.seed = seed ? *seed : std::random_device()();

  gate::CiOutputs outputs(output_options);
  if (!options.keep.empty()) make_keep_folders(options.keep);
  const gate::ComparisonResult result = compare_commands(options);
  outputs.write(result);
  if (result.gate->decision.verdict == gate::Verdict::inconclusive) {
    print_notice(options.strict ? "the comparison is inconclusive, which --strict fails"
                                : "warning: the comparison is inconclusive; --strict would fail it");
  }
  return result.gate->fails() ? 1 : 0;
}

}  // namespace prof::cli
