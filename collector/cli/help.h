// CLI11 2.1 does not wrap its help, and each later version lays it out differently, so this does the layout.
#pragma once

#include "collector/cli/commands.h"

namespace prof::cli {

std::string general_help();
std::string command_help(const CLI::App& command);

// The parts of that help which the man page and the completions share.
std::vector<const CLI::Option*> options_of(const CLI::App& command);    // without --help
std::vector<const CLI::Option*> arguments_of(const CLI::App& command);  // the positional ones
std::vector<std::string> names_of(const CLI::Option& option);           // {"-o", "--output"}, or {"FILE"}
std::string value_name_of(const CLI::Option& option);                   // empty for a flag or an argument
std::string description_of(const CLI::Option& option);
std::string synopsis_of(const CLI::App& command);  // "prof report [options] FILE"

inline bool repeats(const CLI::Option& option) {
  return option.get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll;
}

}  // namespace prof::cli
