// Machine code as text. Each CPU's folder defines this for its own code.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace prof::elf {

struct Instruction {
  uint64_t address = 0;
  std::string text;                // also for bytes that are none
  std::optional<uint64_t> target;  // of a direct call or jump
  std::optional<uint64_t> slot;    // the fixed address from which a call or jump reads its target
};

// They cover the code without a gap. Throws Error if the library that it needs is missing.
std::vector<Instruction> disassemble(std::string_view code, uint64_t address);

}  // namespace prof::elf
