#pragma once

#include <string>
#include <vector>

#include "collector/cli/command.h"

namespace prof {

// Stores the arguments in the variables that `options` were declared with. Returns false if they ask
// for help. Throws Error for a bad one.
bool parse_arguments(const Options& options, std::vector<std::string> arguments);

}  // namespace prof
