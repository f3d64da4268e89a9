#pragma once

#include <optional>

#include "collector/elf/elf_file.h"

namespace prof::elf {

// Where the call that returns to the address leads, if the instruction itself says so. The file may be of
// either CPU.
std::optional<uint64_t> direct_call_target(const ElfFile& file, uint64_t return_address);

// Where the function leads, if it is one jump, perhaps after a landing pad.
std::optional<uint64_t> bare_jump_target(const ElfFile& file, ElfRange function);
inline constexpr uint64_t kMaxBareJumpSize = 9;

}  // namespace prof::elf
