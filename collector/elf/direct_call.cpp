#include "collector/elf/direct_call.h"

namespace prof::elf {
namespace {

constexpr uint64_t kLandingPadSize = 4;

// AArch64's b and bl: six bits of opcode, then a signed count of instructions from this one.
std::optional<uint64_t> aarch64_target(const ElfFile& file, uint64_t end, uint32_t opcode) {
  int32_t word = 0;
  const ElfAddress start{end - sizeof word};
  if (!file.read_value(start, word) || static_cast<uint32_t>(word) >> 26U != opcode) return std::nullopt;
  return start.value + static_cast<uint64_t>(word << 6 >> 4);
}

// x86-64's call and jmp: a byte of opcode, then a signed count of bytes from the next instruction.
template <class Distance>
std::optional<uint64_t> x86_64_target(const ElfFile& file, uint64_t end, uint8_t opcode) {
  struct __attribute__((packed)) {
    uint8_t opcode;
    Distance distance;
  } code = {};
  if (!file.read_value(ElfAddress{end - sizeof code}, code) || code.opcode != opcode) return std::nullopt;
  return end + static_cast<uint64_t>(code.distance);
}

}  // namespace

std::optional<uint64_t> direct_call_target(const ElfFile& file, uint64_t return_address) {
  return file.header().e_machine == EM_AARCH64 ? aarch64_target(file, return_address, 0b100101)
                                               : x86_64_target<int32_t>(file, return_address, 0xe8);
}

std::optional<uint64_t> bare_jump_target(const ElfFile& file, ElfRange function) {
  const auto takes = [&](uint64_t size) {
    return function.size() == size || function.size() == kLandingPadSize + size;
  };
  if (file.header().e_machine == EM_AARCH64)
    return takes(4) ? aarch64_target(file, function.end.value, 0b000101) : std::nullopt;
  if (takes(2)) return x86_64_target<int8_t>(file, function.end.value, 0xeb);
  return takes(5) ? x86_64_target<int32_t>(file, function.end.value, 0xe9) : std::nullopt;
}

}  // namespace prof::elf
