#include <filesystem>
#include <random>

#include "collector/base/progress.h"
#include "collector/cli/command_pair.h"
#include "collector/cli/commands.h"
#include "collector/gate/diff.h"
#include "collector/launch/settings.h"

namespace prof::cli {
namespace {

// Samples of time are then of no use, and take room in the rings.
constexpr uint32_t kFrequencyBesideHeap = 19;

gate::ComparisonResult compare_commands(const CompareOptions& options) {
  CommandPair commands(options);
  const Progress progress("comparing");
  const auto start = std::chrono::steady_clock::now();
  const auto elapsed_seconds = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  gate::Experiment experiment = gate::run_experiment(
      options.plan,
      {[&](const gate::Round& round, gate::RunSet& into) { commands.run(round, into); }, elapsed_seconds,
       [&] { return commands.most_pairs_together(); }, [&] { return commands.resolution(); }});
  if (!commands.filters_matched()) throw Error("no sample of the base passes the filters");

  gate::ComparisonResult result{.titles = options.commands,
                                .metric = options.selection.metric,
                                .whole = std::move(experiment.comparison),
                                .warnings = commands.warnings(),
                                .heap_is_unseen = commands.heap_is_unseen(),
                                .mishaps = commands.mishaps()};
  result.gate = {std::move(experiment), options.plan,      options.strict,          options.together,
                 commands.harness(),    elapsed_seconds(), commands.heap_interval()};
  gate::Verdict& verdict = result.gate->decision.verdict;
  // Faster code gets more iterations, and so allocates more.
  if (result.gate->lacks_iteration_times() && (verdict == gate::Verdict::pass || options.is_of_heap()))
    verdict = gate::Verdict::inconclusive;
  return result;
}

gate::ComparisonResult compare_files(const CompareOptions& options, const gate::BySide<std::string>& paths) {
  gate::ComparisonResult result =
      gate::diff_profiles({{{paths[gate::kBase]}, {paths[gate::kNew]}}}, options.selection, "",
                          {.error_rate = gate::Design::last_look().error_rate});
  result.gate = {{gate::decide(result.whole.evidence, options.plan.threshold)}, options.plan, options.strict};
  return result;
}

void check_commands(const CompareOptions& options) {
  for (const size_t side : gate::kSides) {
    if (options.commands[side].find_first_not_of(" \t\n") == std::string::npos) {
      throw Error(fmt::format("--{} needs a command", gate::kSideNames[side]));
    }
    std::error_code error;
    if (options.commands[side].ends_with(".prof") &&
        std::filesystem::is_regular_file(options.commands[side], error))
      throw Error(fmt::format("--{} takes a command; give saved profiles as prof compare BASE NEW",
                              gate::kSideNames[side]));
  }
  if (options.heap_interval && !options.is_of_heap())
    throw Error("--heap-interval needs a metric of the heap, such as --metric allocated");
}

void check_files(const CLI::App& app, const CompareOptions& options, const gate::BySide<std::string>& paths) {
  if (paths[gate::kNew].empty()) throw Error("compare needs --base CMD --new CMD, or the profiles BASE NEW");
  for (const char* option : {"--base", "--new", "--heap-interval", "--keep", "--precision"}) {
    if (app.count(option) > 0) throw Error(fmt::format("{} is for commands, not for saved profiles", option));
  }
  if (!options.is_of_heap()) {
    throw Error(
        "saved profiles met the machine at different moments, so their times cannot be gated on. "
        "Use prof diff, or --base CMD --new CMD, or a metric of the heap");
  }
}

}  // namespace

int compare_command(CLI::App& app, const Arguments& arguments) {
  CompareOptions options;
  gate::ExperimentPlan& plan = options.plan;
  gate::BySide<std::string> files;
  std::optional<uint64_t> seed;
  gate::CiOutputOptions output_options;
  const auto store_threshold = [&](const std::string& text) { plan.threshold = gate::parse_percent(text); };
  const auto store_precision = [&](const std::string& text) { plan.precision = gate::parse_percent(text); };
  const auto store_budget = [&](auto& text) {
    plan.budget_seconds = to_seconds(parse_duration(text).count());
  };
  const auto store_interval = [&](const std::string& text) {
    options.heap_interval = launch::parse_heap_interval(text);
  };
  app.add_option("BASE", files[gate::kBase],
                 "For a metric of the heap, a saved profile or a folder of them in place of --base");
  app.add_option("NEW", files[gate::kNew], "The same in place of --new");
  add_value(app, "--base", "CMD", options.commands[gate::kBase], "The shell command before the change");
  add_value(app, "--new", "CMD", options.commands[gate::kNew], "The shell command after it");
  app.add_flag(
      "--together", options.together,
      "Run both at once on one CPU, where they meet the same noise; they must share no port or file");
  add_value(app, "--jobs", "N", options.jobs,
            "Pairs to run at once under --together (default: one for every two cores, up to 8)");
  add_parsed(app, "--threshold", "PERCENT", store_threshold,
             "The growth to tolerate, of the total (default: 2%)");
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
  add_value(app, "-F,--frequency", "HZ", options.frequency,
            "Samples per CPU second (default: 2999, or 19 for the heap)");
  add_choice(app, "--clock", {"auto", "timer"}, options.clock, "As for prof record");
  add_parsed(app, "--heap-interval", "SIZE", store_interval,
             "For a metric of the heap, as for prof record (default: chosen from the warm-up)");
  add_value(app, "--timeout", "TIME", options.timeout, "End a run that takes longer, which is an error");
  add_value(app, "--keep", "FOLDER", options.keep, "Keep the profiles, in FOLDER/base and FOLDER/new");
  app.add_flag("--show-output", options.show_output, "Pass the commands' output to stderr");
  add_selection(app, options.selection, true);
  add_ci_outputs(app, output_options, true);
  app.footer(
      "Exits with 0 on a pass or an inconclusive result, 1 on a regression, and 2 on an error, such as a\n"
      "command that fails.");
  parse_arguments(app, arguments);
  const bool is_of_files = !files[gate::kBase].empty();
  if (is_of_files) {
    check_files(app, options, files);
  } else {
    check_commands(options);
  }
  if (plan.budget_seconds <= 0) throw Error("--budget must be more than 0");
  if (plan.precision == 0.0) throw Error("--precision must be more than 0");
  if (options.jobs && !options.together) throw Error("--jobs needs --together");
  if (options.jobs && (*options.jobs == 0 || *options.jobs > launch::kMostTrialsAtOnce / 2))
    throw Error(fmt::format("--jobs must be from 1 to {}", launch::kMostTrialsAtOnce / 2));
  if (plan.max_pairs == 0) throw Error("--max-runs must be at least 1");
  if (app.count("--min-runs") > 0 && plan.min_pairs > plan.max_pairs)
    throw Error("--min-runs is more than --max-runs");
  plan.unit = gate::gate_metric(options.selection.metric).unit;
  if (options.is_of_heap() && !options.heap_interval)
    plan.warmup_pairs = std::max<size_t>(plan.warmup_pairs, 1);
  if (options.is_of_heap() && app.count("--frequency") == 0) options.frequency = kFrequencyBesideHeap;
  plan.watches_elapsed_time = options.selection.metric == "cpu";
  plan.seed = seed ? *seed : std::random_device()();

  gate::CiOutputs outputs(output_options);
  gate::ComparisonResult result = is_of_files ? compare_files(options, files) : compare_commands(options);
  gate::Verdict& verdict = result.gate->decision.verdict;
  const bool may_lack_work = result.heap_is_unseen || result.mishaps.differ();
  if (!result.whole.design.can_prove() || (may_lack_work && verdict == gate::Verdict::pass))
    verdict = gate::Verdict::inconclusive;
  outputs.write(result);
  if (verdict == gate::Verdict::inconclusive) {
    print_notice(options.strict ? "the comparison is inconclusive, which --strict fails"
                                : "warning: the comparison is inconclusive; --strict would fail it");
  }
  return result.gate->fails() ? 1 : 0;
}

}  // namespace prof::cli
