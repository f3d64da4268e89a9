#include "collector/cli/commands.h"
#include "collector/gate/diff.h"

namespace prof::cli {

int diff_command(CLI::App& app, const Arguments& arguments) {
  gate::BySide<std::string> positional;
  gate::BySide<std::vector<std::string>> paths;
  std::string per_label;
  analysis::Selection selection;
  gate::CiOutputOptions output_options;
  app.add_option("BASE", positional[gate::kBase], "A profile, or a folder with a profile for each run");
  app.add_option("NEW", positional[gate::kNew], "The same after the change");
  app.add_option("--base", paths[gate::kBase], "Several profiles in place of BASE")
      ->type_name("FILE...")
      ->take_all();
  app.add_option("--new", paths[gate::kNew], "Several in place of NEW")->type_name("FILE...")->take_all();
  add_value(app, "--per-label", "KEY", per_label, "Also compare each value of this label by itself");
  add_selection(app, selection, true);
  add_ci_outputs(app, output_options, true);
  app.footer("Exits with 0 whatever changed. To fail a job on a regression, use prof compare.");
  parse_arguments(app, arguments);
  if (paths[gate::kBase].empty() && paths[gate::kNew].empty() && !positional[gate::kNew].empty()) {
    for (const size_t side : gate::kSides) paths[side].push_back(positional[side]);
  } else if (!positional[gate::kBase].empty() || paths[gate::kBase].empty() || paths[gate::kNew].empty()) {
    throw Error("diff needs BASE NEW, or --base FILE... --new FILE...");
  }

  gate::CiOutputs outputs(output_options);
  outputs.write(gate::diff_profiles(paths, selection, per_label));
  return 0;
}

}  // namespace prof::cli
