#include "collector/cli/help.h"

#include <fmt/ranges.h>

#include "collector/base/text.h"

namespace prof::cli {
namespace {

constexpr size_t kHelpColumns = 100;
constexpr size_t kHelpIndent = 28;  // fits all but the longest options

std::string help_entry(const std::string& term, const std::string& help) {
  std::string text = "  " + term;
  bool beside_term = text.size() + 2 <= kHelpIndent;
  for (const std::string& line : wrap_words(help, kHelpColumns - kHelpIndent)) {
    text +=
        beside_term ? std::string(kHelpIndent - text.size(), ' ') : fmt::format("\n{:{}}", "", kHelpIndent);
    text += line;
    beside_term = false;
  }
  return text + "\n";
}

}  // namespace

std::vector<const CLI::Option*> options_of(const CLI::App& command) {
  return command.get_options([&](auto* option) {
    return option->nonpositional() && option != command.get_help_ptr() && !option->get_group().empty();
  });
}

std::vector<const CLI::Option*> arguments_of(const CLI::App& command) {
  return command.get_options(&CLI::Option::get_positional);
}

std::vector<std::string> names_of(const CLI::Option& option) {
  std::vector<std::string> names;
  for (const std::string& letter : option.get_snames()) names.push_back("-" + letter);
  names.push_back(option.get_name());
  return names;
}

std::string value_name_of(const CLI::Option& option) {
  return option.nonpositional() && option.get_expected_min() > 0 ? option.get_type_name() : "";
}

std::string description_of(const CLI::Option& option) {
  return option.get_description() + (option.nonpositional() && option.get_required() ? " (required)" : "");
}

std::string synopsis_of(const CLI::App& command) {
  std::string text = fmt::format("prof {} [options]", command.get_name());
  for (const CLI::Option* argument : arguments_of(command)) {
    const std::string name = argument->get_name() + (repeats(*argument) ? "..." : "");
    text += argument->get_required() ? fmt::format(" {}", name) : fmt::format(" [{}]", name);
  }
  return command.get_prefix_command() ? text + " -- COMMAND [ARGUMENT...]" : text;
}

std::string general_help() {
  std::string text =
      "prof, a sampling profiler for Linux\n\n"
      "Usage: prof COMMAND [options]\n\n"
      "Commands:\n";
  for (const auto& command : listed_commands()) {
    text += fmt::format("  {:9} {}\n", command->get_name(), command->get_description());
  }
  return text +
         "\nOptions:\n"
         "  -h, --help     Show this help; `prof COMMAND --help` shows a command's\n"
         "  -V, --version  Show the version\n"
         "\nExamples:\n"
         "  prof record -o app.prof -- ./app     Record a program\n"
         "  LD_PRELOAD=libprof.so ./app          The same, without a wrapper\n"
         "  prof report app.prof                 List its hottest functions\n"
         "  prof view app.prof                   Open a page with a flame graph and a timeline\n";
}

std::string command_help(const CLI::App& command) {
  std::string text = fmt::format("{}\n\nUsage: {}\n", command.get_description(), synopsis_of(command));
  if (command.get_prefix_command() || !arguments_of(command).empty()) text += "\nArguments:\n";
  if (command.get_prefix_command()) text += help_entry("COMMAND", "The program to run, and its arguments");
  for (const CLI::Option* argument : arguments_of(command)) {
    text += help_entry(argument->get_name(), description_of(*argument));
  }
  text += "\nOptions:\n";
  for (const CLI::Option* option : options_of(command)) {
    // Long names are in line, with or without a short one before them.
    std::string term =
        fmt::format("{}{}", option->get_snames().empty() ? "    " : "", fmt::join(names_of(*option), ", "));
    if (!value_name_of(*option).empty()) term += " " + value_name_of(*option);
    text += help_entry(term, description_of(*option));
  }
  text += help_entry("-h, --help", "Show this help");
  return command.get_footer().empty() ? text : fmt::format("{}\n{}\n", text, command.get_footer());
}

}  // namespace prof::cli
