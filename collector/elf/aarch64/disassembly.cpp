#include "collector/elf/disassembly.h"

#include <capstone/capstone.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include "collector/base/error.h"
#include "collector/elf/byte_cursor.h"

namespace prof::elf {
namespace {

constexpr size_t kInstructionBytes = 4;

// Loaded on demand: it has tables for a dozen CPUs, and relocating them would slow every start of prof.
template <class Function>
Function* capstone_function(const char* name) {
  static void* const library =
      dlopen(fmt::format("libcapstone.so.{}", CS_API_MAJOR).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr)
    throw Error(
        fmt::format("libcapstone.so.{0} is not installed (on Debian, install libcapstone{0})", CS_API_MAJOR));
  return reinterpret_cast<Function*>(function);
}

class Capstone {
 public:
  Capstone() {
    // CS_ARCH_ARM64, which Capstone 6 renames.
    constexpr auto kAArch64 = static_cast<cs_arch>(1);
    if (capstone_function<decltype(cs_open)>("cs_open")(kAArch64, CS_MODE_LITTLE_ENDIAN, &handle_) !=
        CS_ERR_OK)
      throw Error("this build of libcapstone does not know AArch64");
  }
  Capstone(const Capstone&) = delete;
  Capstone& operator=(const Capstone&) = delete;
  ~Capstone() { close_(&handle_); }

  // Empty if it is no instruction that the library knows.
  std::string text_of(std::string_view word, uint64_t address) const {
    cs_insn* decoded = nullptr;
    if (decode_(handle_, reinterpret_cast<const uint8_t*>(word.data()), word.size(), address, 1, &decoded) ==
        0)
      return "";
    std::string text =
        fmt::format("{}{}{}", &decoded->mnemonic[0], decoded->op_str[0] != 0 ? " " : "", &decoded->op_str[0]);
    free_(decoded, 1);
    return text;
  }

 private:
  decltype(cs_disasm)* decode_ = capstone_function<decltype(cs_disasm)>("cs_disasm");
  decltype(cs_free)* free_ = capstone_function<decltype(cs_free)>("cs_free");
  decltype(cs_close)* close_ = capstone_function<decltype(cs_close)>("cs_close");
  csh handle_ = 0;
};

// A branch holds a signed count of instructions.
std::optional<uint64_t> branch_target(uint32_t word, uint64_t address) {
  const auto past = [&](unsigned lowest_bit, unsigned bits) {
    const int64_t count = static_cast<int32_t>(word << (32 - lowest_bit - bits)) >> (32 - bits);
    return address + static_cast<uint64_t>(count) * kInstructionBytes;
  };
  if ((word & 0x7c000000U) == 0x14000000U) return past(0, 26);  // b, bl
  if ((word & 0xff000000U) == 0x54000000U) return past(5, 19);  // b.cond
  if ((word & 0x7e000000U) == 0x34000000U) return past(5, 19);  // cbz, cbnz
  if ((word & 0x7e000000U) == 0x36000000U) return past(5, 14);  // tbz, tbnz
  return std::nullopt;
}

}  // namespace

std::vector<Instruction> disassemble(std::string_view code, uint64_t address) {
  const Capstone capstone;
  std::vector<Instruction> instructions;
  for (size_t offset = 0; offset < code.size(); offset += kInstructionBytes) {
    const std::string_view bytes = code.substr(offset, kInstructionBytes);
    const auto word = ByteCursor(bytes).read<uint32_t>();
    std::string text = capstone.text_of(bytes, address + offset);
    // It may well be an instruction, of an extension that is newer than the library.
    if (text.empty()) text = fmt::format(".inst {:#010x}", word);
    instructions.push_back({address + offset, std::move(text), branch_target(word, address + offset)});
  }
  return instructions;
}

}  // namespace prof::elf
