#include <fmt/core.h>

#include "collector/base/error.h"
#include "collector/base/output.h"
#include "collector/base/shortage.h"
#include "collector/base/terminal.h"
#include "collector/base/thread.h"
#include "collector/cli/commands.h"
#include "collector/cli/help.h"
#include "collector/cli/parser.h"

namespace prof {
namespace {

constexpr int kUsageExitCode = 2;

const CommandEntry& find_command(const std::string& name) {
  for (const CommandEntry& entry : all_commands()) {
    if (entry.name == name) return entry;
  }
  throw Error(
      fmt::format("unknown {} '{}' (see prof --help)", name.starts_with('-') ? "option" : "command", name));
}

int print_and_succeed(const std::string& text) {
  write_file("-", text);
  return 0;
}

// Sets `error_exit_code` as soon as the command is known.
int dispatch(std::vector<std::string> arguments, int& error_exit_code) {
  if (arguments.empty()) throw Error("no command given (see prof --help)");
  if (arguments.size() == 2 && arguments[0] == "help") arguments = {arguments[1], "--help"};
  const std::string& name = arguments.front();
  if (name == "-h" || name == "--help" || name == "help") return print_and_succeed(general_help());
  if (name == "-V" || name == "--version") return print_and_succeed("prof " PROF_VERSION "\n");

  const CommandEntry& entry = find_command(name);
  const std::unique_ptr<Command> command = entry.make();
  error_exit_code = command->error_exit_code();
  Options options;
  command->declare(options);
  bool should_run = false;
  try {
    should_run = parse_arguments(options, {arguments.begin() + 1, arguments.end()});
  } catch (const Error& error) {
    throw Error(fmt::format("{} (see prof {} --help)", error.what(), name));
  }
  return should_run ? command->run() : print_and_succeed(command_help(entry, options));
}

int run_command_line(int argc, char** argv) {
  int error_exit_code = kUsageExitCode;
  try {
    return dispatch({argv + std::min(argc, 1), argv + argc}, error_exit_code);
  } catch (const std::exception& error) {
    print_notice(cause_of(error));
    return error_exit_code;
  }
}

}  // namespace
}  // namespace prof

int main(int argc, char** argv) try {
  return prof::run_with_usual_stack([&] { return prof::run_command_line(argc, argv); });
} catch (const std::exception& error) {
  prof::print_notice(prof::cause_of(error));
  return prof::kUsageExitCode;
}
