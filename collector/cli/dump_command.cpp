#include <sstream>

#include "collector/base/text.h"
#include "collector/cli/commands.h"
#include "collector/cli/live_recording.h"

namespace prof::cli {

int dump_command(CLI::App& app, const Arguments& arguments) {
  int32_t pid = 0;
  add_recorded_process(app, pid);
  app.footer("No thread is stopped or signalled, so a running one shows its latest sample.");
  parse_arguments(app, arguments);

  // Root may be reading from another user's collector, so the text is escaped here too.
  std::istringstream lines(recording::request_dump(recording::session_name_of(pid)));
  OutputFile out("-");
  for (std::string line; std::getline(lines, line);) out.write(terminal_text(line) + "\n");
  out.commit();
  return 0;
}

}  // namespace prof::cli
