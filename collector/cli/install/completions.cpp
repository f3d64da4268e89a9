#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>

#include "collector/cli/help.h"
#include "collector/cli/install/descriptions.h"

namespace prof::cli {
namespace {

// Needs nothing from the bash-completion package, but hands a profiled command over to it where it is loaded.
constexpr std::string_view kBashDriver = R"(
_prof() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} index words
  COMPREPLY=()
  # Bash splits --format=html into three words.
  [[ $word == = ]] && word=
  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
  for ((index = 2; index < COMP_CWORD; index++)); do
    [[ ${COMP_WORDS[index]} == -- ]] || continue
    if declare -F _command_offset >/dev/null; then
      _command_offset $((index + 1))
    elif ((COMP_CWORD == index + 1)); then
      mapfile -t COMPREPLY < <(compgen -c -- "$word")
    fi
    return
  done
  if ((COMP_CWORD == 1)); then
    _prof_commands
  elif [[ $word == -* ]]; then
    _prof_options "${COMP_WORDS[1]}"
  else
    _prof_values "${COMP_WORDS[1]}:$previous"
  fi
  mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$word")
}

complete -o default -F _prof prof
)";

using boost::replace_all_copy;

// The values of an option, separated by spaces, if its value name lists them: "cpu|wall" does, and
// "PID|NAME" does not.
std::string choices_of(const CLI::Option& option) {
  const std::string value = value_name_of(option);
  return !value.empty() && value[0] >= 'a' && value[0] <= 'z' ? replace_all_copy(value, "|", " ") : "";
}

bool takes_path(const CLI::Option& option) {
  const std::string value = value_name_of(option);
  return value.starts_with("FILE") || value == "OUT" || value == "DIR" || value == "FOLDER";
}

std::string zsh_quoted(const std::string& text) { return "'" + replace_all_copy(text, "'", "'\\''") + "'"; }

std::string fish_quoted(const std::string& text) {
  return "'" + replace_all_copy(replace_all_copy(text, "\\", "\\\\"), "'", "\\'") + "'";
}

// An option in the syntax of zsh's _arguments.
std::string zsh_specification(const CLI::Option& option, const std::string& name) {
  const std::string value = value_name_of(option);
  std::string text = (repeats(option) ? "*" : "") + name;
  if (!value.empty()) text += name.starts_with("--") ? "=" : "+";
  text += "[" + replace_all_copy(replace_all_copy(option.get_description(), "[", "\\["), "]", "\\]") + "]";
  if (value.empty()) return text;
  text += ":" + replace_all_copy(value, ":", "\\:") + ":";
  if (!choices_of(option).empty()) return text + "(" + choices_of(option) + ")";
  return text + (takes_path(option) ? "_files" : " ");
}

}  // namespace

void write_bash_completion(Output& out) {
  const auto commands = listed_commands();
  out.write("# Bash completion for prof.\n\n_prof_commands() {\n  words='--help --version");
  for (const auto& command : commands) out.print(" {}", command->get_name());
  out.write("'\n}\n\n_prof_options() {\n  case $1 in\n");
  for (const auto& command : commands) {
    out.print("    {}) words='--help", command->get_name());
    for (const CLI::Option* option : options_of(*command))
      out.print(" {}", fmt::join(names_of(*option), " "));
    out.write("' ;;\n");
  }
  out.write("  esac\n}\n\n_prof_values() {\n  case $1 in\n");
  for (const auto& command : commands) {
    for (const CLI::Option* option : options_of(*command)) {
      if (choices_of(*option).empty()) continue;
      out.print("    {}:{}) words='{}' ;;\n", command->get_name(),
                fmt::join(names_of(*option), " | " + command->get_name() + ":"), choices_of(*option));
    }
  }
  out.write("  esac\n}\n");
  out.write(kBashDriver);
}

void write_zsh_completion(Output& out) {
  const auto commands = listed_commands();
  out.write("#compdef prof\n\nif ((CURRENT == 2)); then\n  local -a subcommands=(\n");
  for (const auto& command : commands) {
    out.print("    {}\n", zsh_quoted(command->get_name() + ":" + command->get_description()));
  }
  out.write("  )\n  _describe command subcommands\n  return\nfi\n\n");
  out.write("shift words\n((CURRENT--))\ncase $words[1] in\n");
  for (const auto& command : commands) {
    out.print("  {})\n    _arguments -S '--help[Show help]' \\\n", command->get_name());
    for (const CLI::Option* option : options_of(*command)) {
      for (const std::string& name : names_of(*option)) {
        out.print("      {} \\\n", zsh_quoted(zsh_specification(*option, name)));
      }
    }
    out.print("      '{}'\n    ;;\n",
              command->get_prefix_command() ? "*:::command:_normal" : "*:file:_files");
  }
  out.write("esac\n");
}

void write_fish_completion(Output& out) {
  out.write("# Fish completion for prof.\n");
  for (const auto& command : listed_commands()) {
    out.print("\ncomplete -c prof -f -n __fish_use_subcommand -a {} -d {}\n", command->get_name(),
              fish_quoted(command->get_description()));
    for (const CLI::Option* option : options_of(*command)) {
      out.print("complete -c prof -n '__fish_seen_subcommand_from {}'", command->get_name());
      for (const std::string& letter : option->get_snames()) out.print(" -s {}", letter);
      for (const std::string& name : option->get_lnames()) out.print(" -l {}", name);
      if (!value_name_of(*option).empty()) out.write(takes_path(*option) ? " -r" : " -x");
      if (!choices_of(*option).empty()) out.print(" -a {}", fish_quoted(choices_of(*option)));
      out.print(" -d {}\n", fish_quoted(option->get_description()));
    }
  }
}

}  // namespace prof::cli
