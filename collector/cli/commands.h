#pragma once

#include <memory>
#include <vector>

#include "collector/cli/options.h"

namespace prof::cli {

// A command declares its options on `app`, parses the arguments, runs, and returns its exit code. It does
// nothing else before it parses, so that --help has no other effect.
using Command = int(CLI::App& app, const Arguments& arguments);

// Each is defined in a file of its name.
Command record_command, collect_command, capture_command, top_command, dump_command, symbolize_command,
    view_command, report_command, info_command, export_command, diff_command, compare_command, check_command,
    merge_command;

// The commands of `prof --help` with their options, to be described but not parsed again.
std::vector<std::unique_ptr<CLI::App>> listed_commands();

}  // namespace prof::cli
