#include "collector/cli/commands.h"
#include "collector/gate/recording_warnings.h"
#include "collector/profile/reader.h"

namespace prof::cli {

int check_command(CLI::App& app, const Arguments& arguments) {
  std::string file;
  std::vector<gate::Budget> budgets;
  std::string per_label;
  bool strict = false;
  gate::AllowedCrashes allowed;
  analysis::Selection selection;
  gate::CiOutputOptions output_options;
  app.add_option("FILE", file, "The profile")->required();
  for (const gate::MeasureInfo& info : gate::all_measures()) {
    if (info.help == nullptr) continue;
    const auto store = [&](const std::string& text) {
      budgets.push_back(gate::parse_budget(info.measure, text));
    };
    CLI::Option* option = add_parsed(app, std::string("--") + info.option, info.value_name, store, info.help);
    if (info.subject != gate::BudgetSubject::none) option->take_all();
  }
  add_value(app, "--per-label", "KEY", per_label,
            "Apply the limits on time, heap and share to each value of this label");
  app.add_flag("--strict", strict, "Fail also when a limit on the heap is within the error of sampling");
  add_repeated(app, "--allow-crash", "PID|NAME", allowed.processes,
               "Let these processes crash or be killed; they are matched as for --process");
  app.add_flag("--allow-death-tests", allowed.death_tests,
               "Let a child crash if it runs the same program as its parent");
  add_selection(app, selection, true);
  add_ci_outputs(app, output_options, false);
  app.footer(
      "FUNCTION is a whole name, with or without template arguments, or a pattern with *.\n"
      "A function's limit on the heap may also be a share, as in --max-peak 'Cache::*=40%'.\n"
      "Example: prof check app.prof --max-cpu 2s --max-share 'Parser::*=25%' --min-complete-stacks 99%\n"
      "Exits with 0 when every budget is kept, 1 when one is broken or a process crashed, and 2 on an "
      "error.");
  parse_arguments(app, arguments);
  if (budgets.empty()) throw Error("check needs a budget, such as --max-cpu 2s; see prof check --help");

  gate::CiOutputs outputs(output_options);
  const Profile profile = read_profile(file);
  const bool any_time = std::ranges::any_of(budgets, [](const gate::Budget& budget) {
    const gate::MeasureInfo& info = gate::info_on(budget.measure);
    return info.subject != gate::BudgetSubject::optional && info.unit != gate::LimitUnit::bytes;
  });
  gate::RecordingWarnings warnings(any_time ? Unit::nanoseconds : Unit::bytes);
  warnings.add(gate::kBase, file, profile);
  gate::CheckResult result{file, {}, warnings.lines(), strict, gate::judge_endings(profile, allowed)};
  std::ranges::copy(result.endings.notes, std::back_inserter(result.notes));
  const size_t deaths = result.endings.deaths;
  try {
    result.budgets = gate::check_budgets(profile, selection, per_label, budgets);
  } catch (const Error& error) {
    // A function that is missing, for one, may never have been reached.
    if (deaths == 0) throw;
    result.notes.push_back(fmt::format("The budgets could not be checked: {}", error.what()));
  }
  if (deaths > 0)
    result.budgets.insert(result.budgets.begin(),
                          {{gate::Measure::crashes}, "", static_cast<double>(deaths)});
  outputs.write(result);
  return result.fails() ? 1 : 0;
}

}  // namespace prof::cli
