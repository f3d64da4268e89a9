#pragma once

#include <string>
#include <vector>

namespace prof::cli {

// Runs the command that the first argument names, and returns its exit code. A failure is an exception.
int run_command_line(std::vector<std::string> arguments);

}  // namespace prof::cli
