#pragma once

#include <string>

#include "collector/base/terminal.h"
#include "collector/recording/output/storage.h"

namespace prof::cli {

// What to tell the user once a recording has ended. Empty if it left nothing to read.
std::string summary_of(const recording::Storage::Result& kept, Terminal terminal);

}  // namespace prof::cli
