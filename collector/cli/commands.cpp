#include "collector/cli/commands.h"

#include <vector>

namespace prof {

std::span<const CommandEntry> all_commands() {
  static const std::vector<CommandEntry> commands = {
      // Recording
      {"record", "Run a command and record its profile", make_record_command},
      {"collect", "", make_collect_command},
      {"dump", "Print the present stack of every thread in a recording", make_dump_command},

      // Looking at one profile
      {"report", "Show where the time went: functions, call tree, callers, source lines",
       make_report_command},
      {"info", "Show what a profile holds and how far it can be trusted", make_info_command},
      {"export", "Write a profile as a page, a flame graph or for another viewer", make_export_command},

      // Comparing profiles
      {"diff", "Show what got slower and faster between profiles", make_diff_command},
      {"compare", "Run two commands in turn, and fail if the new one is slower", make_compare_command},
      {"check", "Fail if a profile breaks a budget", make_check_command},
      {"merge", "Join the profiles of repeated runs or of shards", make_merge_command},
  };
  return commands;
}

}  // namespace prof
