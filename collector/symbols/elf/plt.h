#pragma once

#include <optional>
#include <string_view>

#include "collector/symbols/elf/elf_file.h"

namespace prof {

// Where a stub leads: to a symbol, or to what the resolver at an address in the same file chooses.
struct PltTarget {
  std::string_view symbol;
  uint64_t resolver = 0;
};

// Nothing unless the address lies in a PLT stub. Each CPU architecture has its own definition.
std::optional<PltTarget> plt_target_at(const ElfFile& file, uint64_t address);

}  // namespace prof
