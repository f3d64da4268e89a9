#include <random>

#include "collector/base/progress.h"
#include "collector/cli/command_pair.h"
#include "collector/cli/commands.h"

namespace prof::cli {
namespace {

gate::ComparisonResult compare_commands(const CompareOptions& options) {
  CommandPair commands(options);
  const Progress progress("comparing");
  const auto start = std::chrono::steady_clock::now();
  const auto elapsed_seconds = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  gate::Experiment experiment = gate::run_experiment(
      options.plan, {[&](const gate::Round& round, gate::RunSet& into) { commands.run(round, into); },
                     elapsed_seconds, [&] { return commands.most_pairs_together(); }});
  if (gate::mean(experiment.comparison.run_seconds[gate::kBase]) == 0)
    throw Error("no sample of the base passes the filters");

  gate::ComparisonResult result{.titles = options.commands,
                                .metric = options.selection.metric,
                                .whole = std::move(experiment.comparison),
                                .warnings = commands.warnings()};
  result.gate = {std::move(experiment), options.plan,       options.strict,
                 options.together,      commands.harness(), elapsed_seconds()};
  gate::Verdict& verdict = result.gate->decision.verdict;
  if (result.gate->lacks_iteration_times() && verdict == gate::Verdict::pass)
    verdict = gate::Verdict::inconclusive;
  return result;
}

}  // namespace

int compare_command(CLI::App& app, const Arguments& arguments) {
  CompareOptions options;
  gate::ExperimentPlan& plan = options.plan;
  std::optional<uint64_t> seed;
  gate::CiOutputOptions output_options;
  const auto store_threshold = [&](const std::string& text) { plan.threshold = gate::parse_percent(text); };
  const auto store_precision = [&](const std::string& text) { plan.precision = gate::parse_percent(text); };
  const auto store_budget = [&](auto& text) {
    plan.budget_seconds = to_seconds(parse_duration(text).count());
  };
  add_value(app, "--base", "CMD", options.commands[gate::kBase], "The shell command before the change")
      ->required();
  add_value(app, "--new", "CMD", options.commands[gate::kNew], "The shell command after it")->required();
  app.add_flag(
      "--together", options.together,
      "Run both at once on one CPU, where they meet the same noise; they must share no port or file");
  add_value(app, "--jobs", "N", options.jobs,
            "Pairs to run at once under --together (default: one for every two cores, up to 8)");
  add_parsed(app, "--threshold", "PERCENT", store_threshold,
             "The slowdown to tolerate, of the total time (default: 2%)");
  add_parsed(app, "--precision", "PERCENT", store_precision,
             "Go on, within the budget, until the change is known to within this");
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
  add_selection(app, options.selection, true);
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
  if (plan.precision == 0.0) throw Error("--precision must be more than 0");
  if (options.jobs && !options.together) throw Error("--jobs needs --together");
  if (options.jobs && (*options.jobs == 0 || *options.jobs > launch::kMostTrialsAtOnce / 2))
    throw Error(fmt::format("--jobs must be from 1 to {}", launch::kMostTrialsAtOnce / 2));
  if (plan.max_pairs == 0) throw Error("--max-runs must be at least 1");
  if (app.count("--min-runs") > 0 && plan.min_pairs > plan.max_pairs)
    throw Error("--min-runs is more than --max-runs");
  gate::time_metric(options.selection.metric);  // refuses another before the first run
  plan.watches_elapsed_time = options.selection.metric == "cpu";
  plan.seed = seed ? *seed : std::random_device()();

  gate::CiOutputs outputs(output_options);
  const gate::ComparisonResult result = compare_commands(options);
  outputs.write(result);
  if (result.gate->decision.verdict == gate::Verdict::inconclusive) {
    print_notice(options.strict ? "the comparison is inconclusive, which --strict fails"
                                : "warning: the comparison is inconclusive; --strict would fail it");
  }
  return result.gate->fails() ? 1 : 0;
}

}  // namespace prof::cli
