#include "collector/cli/install/completions.h"

namespace prof {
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

std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

std::string zsh_quoted(const std::string& text) { return "'" + replaced(text, "'", "'\\''") + "'"; }

std::string fish_quoted(const std::string& text) {
  return "'" + replaced(replaced(text, "\\", "\\\\"), "'", "\\'") + "'";
}

// An option as _arguments describes one.
std::string zsh_specification(const ListedParameter& option, const std::string& name) {
  const bool takes_value = !option.value_name.empty();
  std::string text = (option.repeats ? "*" : "") + name;
  if (takes_value) text += name.starts_with("--") ? "=" : "+";
  text += "[" + replaced(replaced(first_line(option.help), "[", "\\["), "]", "\\]") + "]";
  if (!takes_value) return text;
  text += ":" + replaced(option.value_name, ":", "\\:") + ":";
  if (!option.choices.empty()) return text + "(" + joined(option.choices, " ") + ")";
  return text + (option.takes_path ? "_files" : " ");
}

}  // namespace

void write_bash_completion(const std::vector<ListedCommand>& commands, Output& out) {
  out.write("# Bash completion for prof.\n\n_prof_commands() {\n  words='--help --version");
  for (const ListedCommand& command : commands) out.print(" {}", command.name);
  out.write("'\n}\n\n_prof_options() {\n  case $1 in\n");
  for (const ListedCommand& command : commands) {
    out.print("    {}) words='--help", command.name);
    for (const ListedParameter& option : command.options) out.print(" {}", joined(option.names, " "));
    out.write("' ;;\n");
  }
  out.write("  esac\n}\n\n_prof_values() {\n  case $1 in\n");
  for (const ListedCommand& command : commands) {
    for (const ListedParameter& option : command.options) {
      if (option.choices.empty()) continue;
      out.print("    {}:{}) words='{}' ;;\n", command.name, joined(option.names, " | " + command.name + ":"),
                joined(option.choices, " "));
    }
  }
  out.write("  esac\n}\n");
  out.write(kBashDriver);
}

void write_zsh_completion(const std::vector<ListedCommand>& commands, Output& out) {
  out.write("#compdef prof\n\nif ((CURRENT == 2)); then\n  local -a subcommands=(\n");
  for (const ListedCommand& command : commands) {
    out.print("    {}\n", zsh_quoted(command.name + ":" + command.description));
  }
  out.write("  )\n  _describe command subcommands\n  return\nfi\n\n");
  out.write("shift words\n((CURRENT--))\ncase $words[1] in\n");
  for (const ListedCommand& command : commands) {
    out.print("  {})\n    _arguments -S '--help[Show help]' \\\n", command.name);
    for (const ListedParameter& option : command.options) {
      for (const std::string& name : option.names) {
        out.print("      {} \\\n", zsh_quoted(zsh_specification(option, name)));
      }
    }
    out.print("      '{}'\n    ;;\n", command.runs_program ? "*:::command:_normal" : "*:file:_files");
  }
  out.write("esac\n");
}

void write_fish_completion(const std::vector<ListedCommand>& commands, Output& out) {
  out.write("# Fish completion for prof.\n");
  for (const ListedCommand& command : commands) {
    out.print("\ncomplete -c prof -f -n __fish_use_subcommand -a {} -d {}\n", command.name,
              fish_quoted(command.description));
    for (const ListedParameter& option : command.options) {
      out.print("complete -c prof -n '__fish_seen_subcommand_from {}'", command.name);
      for (const std::string& name : option.names) {
        const bool is_long = name.starts_with("--");
        out.print(" {} {}", is_long ? "-l" : "-s", name.substr(is_long ? 2 : 1));
      }
      if (!option.value_name.empty()) out.write(option.takes_path ? " -r" : " -x");
      if (!option.choices.empty()) out.print(" -a {}", fish_quoted(joined(option.choices, " ")));
      out.print(" -d {}\n", fish_quoted(first_line(option.help)));
    }
  }
}

}  // namespace prof
