#include "collector/cli/commands.h"

#include <algorithm>

#include "collector/analysis/name_search.h"
#include "collector/base/text.h"
#include "collector/cli/help.h"
#include "collector/cli/run.h"
#include "collector/launch/program_environment.h"

namespace prof::cli {
namespace {

struct CommandEntry {
  const char* name;
  const char* description;  // empty for a command that --help does not list
  Command* run;
};

constexpr CommandEntry kCommands[] = {
    {"record", "Run a command and record its profile", record_command},
    {"collect", "", collect_command},
    {"capture", "Save a stretch of a recording that is running or idle", capture_command},
    {"top", "Show the hottest functions of a running recording, live", top_command},
    {"dump", "Print the present stack of every thread in a recording", dump_command},
    {"symbolize", "Add names, inlined functions and lines to a profile, from debug files", symbolize_command},
    {"view", "Open a profile in the browser: flame graph, timeline and source", view_command},
    {"report", "Show where the time went: functions, call tree, callers, source lines", report_command},
    {"info", "Show what a profile holds and how far it can be trusted", info_command},
    {"export", "Write a profile as a page, a flame graph or for another viewer", export_command},
    {"diff", "Show what got slower and faster between profiles", diff_command},
    {"compare", "Run two commands in turn, and fail if the new one is slower", compare_command},
    {"check", "Fail if a profile breaks a budget", check_command},
    {"merge", "Join the profiles of repeated runs or of shards", merge_command},
};

// Each command is an App of its own: as a subcommand, it would stop parsing at "--" and "++".
std::unique_ptr<CLI::App> make_app(const CommandEntry& command) {
  auto app = std::make_unique<CLI::App>(command.description, command.name);
  app->allow_extras();  // parse_arguments() words the error
  app->option_defaults()->take_last();
  return app;
}

bool is_program(const std::string& name) {
  try {
    return access(launch::find_program(name).c_str(), X_OK) == 0;
  } catch (const Error&) {
    return false;
  }
}

// The first word may be a command that is mistyped, or what should have followed one.
std::string advice_on_command(const Arguments& arguments) {
  const std::string& word = arguments.front();
  if (word.ends_with(".prof"))
    return fmt::format("; did you mean prof report {0}, or prof view {0}?", shell_words({word}));
  std::vector<std::string> names;
  for (const CommandEntry& command : kCommands) {
    if (*command.description != '\0') names.emplace_back(command.name);
  }
  const std::string suggestion = word.empty() ? "" : analysis::did_you_mean(names, word);
  if (!is_program(word)) return suggestion.empty() ? " (see prof --help)" : suggestion;
  return fmt::format("{} profile that program, use prof record -- {}",
                     suggestion.empty() ? "; to" : suggestion + " To", shell_words(arguments));
}

int print_and_succeed(const std::string& text) {
  write_file("-", text);
  return 0;
}

}  // namespace

std::vector<std::unique_ptr<CLI::App>> listed_commands() {
  std::vector<std::unique_ptr<CLI::App>> apps;
  for (const CommandEntry& command : kCommands) {
    auto app = make_app(command);
    try {
      command.run(*app, {"--help"});
    } catch (const CLI::CallForHelp&) {
      if (!app->get_description().empty()) apps.push_back(std::move(app));
    }
  }
  return apps;
}

int run_command_line(Arguments arguments) {
  if (arguments.empty()) throw Error("no command given (see prof --help)");
  if (arguments.size() == 2 && arguments[0] == "help") arguments = {arguments[1], "--help"};
  const std::string& name = arguments.front();
  if (name == "-h" || name == "--help" || name == "help") return print_and_succeed(general_help());
  if (name == "-V" || name == "--version") return print_and_succeed("prof " PROF_VERSION "\n");

  const CommandEntry* command = std::ranges::find(kCommands, name, &CommandEntry::name);
  if (command == std::end(kCommands)) {
    if (name.starts_with('-')) throw Error(fmt::format("unknown option '{}' (see prof --help)", name));
    throw Error(fmt::format("unknown command '{}'{}", name, advice_on_command(arguments)));
  }
  const auto app = make_app(*command);
  try {
    return command->run(*app, {arguments.begin() + 1, arguments.end()});
  } catch (const CLI::CallForHelp&) {
    return print_and_succeed(command_help(*app));
  }
}

}  // namespace prof::cli
