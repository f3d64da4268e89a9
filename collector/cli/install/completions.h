#pragma once

#include <vector>

#include "collector/base/output.h"
#include "collector/cli/install/command_listing.h"

namespace prof {

void write_bash_completion(const std::vector<ListedCommand>& commands, Output& out);
void write_zsh_completion(const std::vector<ListedCommand>& commands, Output& out);
void write_fish_completion(const std::vector<ListedCommand>& commands, Output& out);

}  // namespace prof
