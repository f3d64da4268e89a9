#pragma once

#include <optional>

#include "collector/elf/elf_file.h"

namespace prof::elf {

// Where the call that returns to the address leads, if the instruction itself says so. The file may be of
// either CPU.
std::optional<uint64_t> direct_call_target(const ElfFile& file, uint64_t return_address);

}  // namespace prof::elf
