#include "collector/cli/commands.h"
#include "collector/gate/recording_warnings.h"
#include "collector/profile/reader.h"

namespace prof {

int check_command(CLI::App& app, const Arguments& arguments) {
  std::string file;
  std::vector<Budget> budgets;
  std::string per_label;
  Selection selection;
  CiOutputOptions output_options;
  app.add_option("FILE", file, "The profile")->required();
  for (const MeasureInfo& info : all_measures()) {
    if (info.help == nullptr) continue;
    const auto store = [&](const std::string& text) { budgets.push_back(parse_budget(info.measure, text)); };
    CLI::Option* option = add_parsed(app, std::string("--") + info.option, info.value_name, store, info.help);
    if (info.has_subject) option->take_all();
  }
  add_value(app, "--per-label", "KEY", per_label,
            "Apply the limits on time and share to each value of this label");
  add_selection(app, selection);
  add_ci_outputs(app, output_options, false);
  app.footer(
      "FUNCTION is a whole name, with or without template arguments, or a pattern with *.\n"
      "Example: prof check app.prof --max-cpu 2s --max-share 'Parser::*=25%' --min-complete-stacks 99%\n"
      "Exits with 0 when every budget is kept, 1 when one is broken and 2 on an error.");
  parse_arguments(app, arguments);
  if (budgets.empty()) throw Error("check needs a budget, such as --max-cpu 2s; see prof check --help");

  CiOutputs outputs(output_options);
  const Profile profile = read_profile(file);
  RecordingWarnings warnings;
  warnings.add(kBase, file, profile);
  const CheckResult result{file, check_budgets(profile, selection, per_label, budgets), warnings.lines()};
  outputs.write(result);
  return result.broken() > 0 ? 1 : 0;
}

}  // namespace prof
