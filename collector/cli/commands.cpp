#include "collector/cli/commands.h"

#include <vector>

namespace prof {

std::span<const CommandEntry> all_commands() {
  static const std::vector<CommandEntry> commands = {
      // Recording

      // Looking at one profile

      // Comparing profiles
  };
  return commands;
}

}  // namespace prof
