#include "collector/cli/install/command_listing.h"

#include <algorithm>

#include "collector/cli/commands.h"

namespace prof {
namespace {

std::vector<std::string> split_at(std::string_view text, char separator) {
  std::vector<std::string> words;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    words.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return words;
}

ListedParameter listed_parameter(const Parameter& parameter) {
  const std::string& value = parameter.value_name;
  // "cpu|wall" does; "PID|NAME" stands for values.
  const bool lists_words = value.find('|') != std::string::npos && value[0] >= 'a' && value[0] <= 'z';
  return {
      .names = split_at(parameter.names, ','),
      .value_name = parameter.kind == Parameter::Kind::option ? value : "",
      .help = parameter.help,
      .choices = lists_words ? split_at(value, '|') : std::vector<std::string>(),
      .takes_path = value == "FILE" || value == "OUT" || value == "DIR" || value == "PATH",
      .required = parameter.is_required,
      .repeats = parameter.repeats,
  };
}

}  // namespace

std::vector<ListedCommand> list_commands() {
  std::vector<ListedCommand> commands;
  for (const CommandEntry& entry : all_commands()) {
    if (entry.description.empty()) continue;
    Options options;
    const auto instance = entry.make();
    instance->declare(options);
    ListedCommand command{std::string(entry.name), std::string(entry.description), options.footer()};
    for (const Parameter& parameter : options.parameters()) {
      if (parameter.is_hidden) continue;
      if (parameter.kind == Parameter::Kind::command_line) {
        command.runs_program = true;
      } else if (parameter.kind == Parameter::Kind::positional) {
        command.arguments.push_back(listed_parameter(parameter));
      } else {
        command.options.push_back(listed_parameter(parameter));
      }
    }
    commands.push_back(std::move(command));
  }
  return commands;
}

std::string joined(const std::vector<std::string>& words, std::string_view separator) {
  std::string text;
  for (const std::string& word : words) text.append(text.empty() ? "" : separator).append(word);
  return text;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace prof
