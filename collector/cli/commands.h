#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "collector/cli/command.h"

namespace prof {

struct CommandEntry {
  std::string_view name;
  std::string_view description;  // empty for a command that is not listed in --help
  std::unique_ptr<Command> (*make)();
};

// In the order of --help.
std::span<const CommandEntry> all_commands();

// Each is defined in NAME_command.cpp.
std::unique_ptr<Command> make_record_command();
std::unique_ptr<Command> make_collect_command();
std::unique_ptr<Command> make_dump_command();
std::unique_ptr<Command> make_report_command();
std::unique_ptr<Command> make_info_command();
std::unique_ptr<Command> make_export_command();
std::unique_ptr<Command> make_diff_command();
std::unique_ptr<Command> make_compare_command();
std::unique_ptr<Command> make_check_command();
std::unique_ptr<Command> make_merge_command();

}  // namespace prof
