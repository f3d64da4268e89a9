#include "collector/cli/commands.h"
#include "collector/launch/collect.h"
#include "collector/profile/reader.h"
#include "collector/views/summary.h"

namespace prof::cli {

int collect_command(CLI::App& app, const Arguments& arguments) {
  int32_t pid = 0;
  std::string program;
  add_value(app, "--pid", "PID", pid, "The process that loaded libprof.so")->required();
  add_value(app, "--program", "PATH", program, "Its program")->required();
  parse_arguments(app, arguments);
  try {
    launch::collect_for(pid, program, [](const std::string& path) {
      return views::summary_text(read_profile(path), path, Terminal());
    });
  } catch (const Error& error) {
    throw Error(fmt::format("{}; the program runs unprofiled", error.what()));
  }
  return 0;
}

}  // namespace prof::cli
