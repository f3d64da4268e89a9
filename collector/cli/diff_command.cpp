#include "collector/cli/commands.h"
#include "collector/gate/diff.h"

namespace prof {

int diff_command(CLI::App& app, const Arguments& arguments) {
  BySide<std::string> positional;
  BySide<std::vector<std::string>> paths;
  std::string per_label;
  Selection selection;
  CiOutputOptions output_options;
  app.add_option("BASE", positional[kBase], "A profile, or a folder with a profile for each run");
  app.add_option("NEW", positional[kNew], "The same after the change");
  app.add_option("--base", paths[kBase], "Several profiles in place of BASE")
      ->type_name("FILE...")
      ->take_all();
  app.add_option("--new", paths[kNew], "Several in place of NEW")->type_name("FILE...")->take_all();
  add_value(app, "--per-label", "KEY", per_label, "Also compare each value of this label by itself");
  add_selection(app, selection);
  add_ci_outputs(app, output_options, true);
  app.footer("Exits with 0 whatever changed. To fail a job on a regression, use prof compare.");
  parse_arguments(app, arguments);
  if (paths[kBase].empty() && paths[kNew].empty() && !positional[kNew].empty()) {
    for (const size_t side : kSides) paths[side].push_back(positional[side]);
  } else if (!positional[kBase].empty() || paths[kBase].empty() || paths[kNew].empty()) {
    throw Error("diff needs BASE NEW, or --base FILE... --new FILE...");
  }

  CiOutputs outputs(output_options);
  outputs.write(diff_profiles(paths, selection, per_label));
  return 0;
}

}  // namespace prof
