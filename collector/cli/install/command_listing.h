// The visible commands and their parameters, as plain data.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace prof {

struct ListedParameter {
  std::vector<std::string> names;  // {"-o", "--output"}, or {"FILE"} for an argument
  std::string value_name;          // empty for a flag
  std::string help;
  std::vector<std::string> choices;
  bool takes_path = false;
  bool required = false;
  bool repeats = false;
};

struct ListedCommand {
  std::string name;
  std::string description;
  std::string footer;
  std::vector<ListedParameter> options;
  std::vector<ListedParameter> arguments;
  bool runs_program = false;  // the command line of another program follows
};

std::vector<ListedCommand> list_commands();

std::string joined(const std::vector<std::string>& words, std::string_view separator);
std::string replaced(std::string text, std::string_view from, std::string_view to);

}  // namespace prof
