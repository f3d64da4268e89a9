#pragma once

#include <string>

#include "collector/cli/commands.h"

namespace prof {

std::string general_help();
std::string command_help(const CommandEntry& command, const Options& options);

}  // namespace prof
