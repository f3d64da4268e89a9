// Symbolizes a profile after its recording.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "collector/profile/file/chunk.h"
#include "collector/symbols/names.h"

namespace prof::symbols {

// What became of the addresses of one ELF module.
struct ModuleOutcome {
  ModuleId module = kNone;
  size_t addresses = 0;
  size_t improved = 0;  // that gained a name, inlined functions or a line
  size_t unnamed = 0;   // that still have no name
};

struct SavedNames {
  Chunk rows;  // the modules, functions and locations that changed
  std::vector<ModuleOutcome> modules;
  std::vector<std::string> warnings;
};

// Looks up the modules by their build ids. A location changes only if it gains something, and keeps its id.
// `on_progress` is given the modules done and their total.
SavedNames symbolize_profile(Profile& profile, SymbolOptions options,
                             const std::function<void(size_t, size_t)>& on_progress);

}  // namespace prof::symbols
