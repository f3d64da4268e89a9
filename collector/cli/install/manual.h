#pragma once

#include <vector>

#include "collector/base/output.h"
#include "collector/cli/install/command_listing.h"

namespace prof {

// prof(1), in roff.
void write_manual(const std::vector<ListedCommand>& commands, Output& out);

}  // namespace prof
