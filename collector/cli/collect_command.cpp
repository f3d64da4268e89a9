#include "collector/cli/commands.h"
#include "collector/cli/export_job.h"
#include "collector/cli/recording_summary.h"
#include "collector/launch/collect.h"
#include "collector/remote/remote.h"

namespace prof::cli {

int collect_command(CLI::App& app, const Arguments& arguments) {
  int32_t pid = 0;
  std::string program;
  add_value(app, "--pid", "PID", pid, "The process that loaded libprof.so")->required();
  add_value(app, "--program", "PATH", program, "Its program")->required();
  bool heap = false;
  app.add_flag("--heap", heap, "It loaded libprof-heap.so");
  parse_arguments(app, arguments);
  try {
    launch::collect_for(pid, program, heap,
                        {[](const auto& kept) { return summary_of(kept, Terminal()); },
                         [](const auto& profile, const auto& path) { export_beside(profile, path, true); }},
                        remote::open_remote);
  } catch (const Error& error) {
    throw Error(fmt::format("{}; the program runs unprofiled", error.what()));
  }
  return 0;
}

}  // namespace prof::cli
