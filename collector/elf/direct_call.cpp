#include "collector/elf/direct_call.h"

namespace prof::elf {

std::optional<uint64_t> direct_call_target(const ElfFile& file, uint64_t return_address) {
  int32_t word = 0;
  if (!file.read_value(ElfAddress{return_address - sizeof word}, word)) return std::nullopt;
  if (file.header().e_machine == EM_AARCH64) {
    // bl: six bits of opcode, then a signed count of instructions from itself.
    if (static_cast<uint32_t>(word) >> 26U != 0b100101) return std::nullopt;
    return return_address - sizeof word + static_cast<uint64_t>(word << 6 >> 4);
  }
  // call: 0xe8, then a signed count of bytes from the next instruction.
  uint8_t opcode = 0;
  if (!file.read_value(ElfAddress{return_address - sizeof word - 1}, opcode) || opcode != 0xe8)
    return std::nullopt;
  return return_address + static_cast<uint64_t>(word);
}

}  // namespace prof::elf
