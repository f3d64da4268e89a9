#include <sstream>

#include "collector/base/text.h"
#include "collector/cli/commands.h"
#include "collector/recording/waiting/dump_channel.h"

namespace prof::cli {

int dump_command(CLI::App& app, const Arguments& arguments) {
  int32_t pid = 0;
  add_value(app, "PID", "", pid, "Any process of a recording, or its `prof record`")->required();
  app.footer("No thread is stopped or signalled, so a running one shows its latest sample.");
  parse_arguments(app, arguments);
  if (pid <= 0) throw Error("PID must be a positive number");

  // Root may be reading from another user's collector, so the text is escaped here too.
  std::istringstream lines(recording::request_dump(pid));
  OutputFile out("-");
  for (std::string line; std::getline(lines, line);) out.write(terminal_text(line) + "\n");
  out.commit();
  return 0;
}

}  // namespace prof::cli
