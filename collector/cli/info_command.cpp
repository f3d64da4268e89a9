#include "collector/cli/commands.h"
#include "collector/profile/folder.h"
#include "collector/views/info.h"

namespace prof::cli {

int info_command(CLI::App& app, const Arguments& arguments) {
  std::string path;
  bool json = false;
  app.add_option("FILE", path, "The profile, or a folder of them")->required();
  app.add_flag("--json", json, "Write JSON");
  parse_arguments(app, arguments);

  const StreamedProfile profile = stream_file_or_folder(path, {.shows_warnings = !json});
  OutputFile out("-");
  if (json) {
    views::write_info_json(profile, out);
  } else {
    views::Printer printer(out, Terminal::of(STDOUT_FILENO));
    views::print_info(profile, printer, path);
  }
  out.commit();
  return 0;
}

}  // namespace prof::cli
