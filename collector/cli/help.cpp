#include "collector/cli/help.h"

#include <fmt/core.h>

#include "collector/base/text.h"

namespace prof {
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

// "-o, --output FILE", with long names in line whether or not there is a short one.
std::string option_term(const Parameter& parameter) {
  std::string term = parameter.names.starts_with("--") ? "    " : "";
  for (const char c : parameter.names) term += c == ',' ? ", " : std::string(1, c);
  return parameter.value_name.empty() ? term : term + " " + parameter.value_name;
}

}  // namespace

std::string general_help() {
  std::string text =
      "prof, a sampling profiler for Linux\n\n"
      "Usage: prof COMMAND [options]\n\n"
      "Commands:\n";
  for (const CommandEntry& command : all_commands()) {
    if (!command.description.empty()) text += fmt::format("  {:9} {}\n", command.name, command.description);
  }
  return text +
         "\nOptions:\n"
         "  -h, --help     Show this help; `prof COMMAND --help` shows a command's\n"
         "  -V, --version  Show the version\n"
         "\nExamples:\n"
         "  prof record -o app.prof -- ./app     Record a program\n"
         "  LD_PRELOAD=libprof.so ./app          The same, without a wrapper\n"
         "  prof report app.prof                 List its hottest functions\n"
         "  prof export app.prof -o app.html     Write a page with a flame graph and a timeline\n";
}

std::string command_help(const CommandEntry& command, const Options& options) {
  std::string usage = fmt::format("Usage: prof {} [options]", command.name);
  std::string arguments;
  std::string entries;
  for (const Parameter& parameter : options.parameters()) {
    if (parameter.is_hidden) continue;
    if (parameter.kind == Parameter::Kind::flag || parameter.kind == Parameter::Kind::option) {
      entries +=
          help_entry(option_term(parameter), parameter.help + (parameter.is_required ? " (required)" : ""));
      continue;
    }
    arguments += help_entry(parameter.names, parameter.help);
    if (parameter.kind == Parameter::Kind::command_line) {
      usage += " -- COMMAND [ARGUMENT...]";
    } else {
      const std::string name = parameter.names + (parameter.repeats ? "..." : "");
      usage += parameter.is_required ? fmt::format(" {}", name) : fmt::format(" [{}]", name);
    }
  }
  std::string text = fmt::format("{}\n\n{}\n", command.description, usage);
  if (!arguments.empty()) text += fmt::format("\nArguments:\n{}", arguments);
  text += fmt::format("\nOptions:\n{}{}", entries, help_entry("-h, --help", "Show this help"));
  if (!options.footer().empty()) text += fmt::format("\n{}", options.footer());
  return text.ends_with('\n') ? text : text + "\n";
}

}  // namespace prof
