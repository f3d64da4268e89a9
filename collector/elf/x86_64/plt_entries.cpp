#include "collector/elf/byte_cursor.h"
#include "collector/elf/plt.h"

namespace prof::elf {
namespace {

constexpr std::string_view kEndBranch = "\xf3\x0f\x1e\xfa";
constexpr std::string_view kBoundPrefix = "\xf2";
constexpr std::string_view kJump = "\xe9****";
constexpr std::string_view kJumpThroughSlot = "\xff\x25****";
constexpr std::string_view kPushSlot = "\xff\x35****";
constexpr std::string_view kPushIndex = "\x68****";
constexpr std::string_view kLoadIndex = "\x41\xbb****";  // mold's stubs pass the index in r11

// The first entry of a lazy PLT: push GOT+8(%rip); jmp *GOT+16(%rip)
bool is_plt_header(CodeView& code, uint64_t address) {
  return code.skip(address, kPushSlot) && plt_slot_of(code, address);
}

std::optional<ElfRelocation> relocation_of_stub(const ElfFile& file, CodeView& code, uint64_t address) {
  if (const std::optional<uint64_t> slot = plt_slot_of(code, address)) return relocation_at(file, {*slot});
  if (!code.skip(address, kEndBranch) ||
      !(code.skip(address, kPushIndex) || code.skip(address, kLoadIndex))) {
    return std::nullopt;
  }
  const ElfSection* table = file.section(".rela.plt");
  const uint64_t offset = code.operand_before(address) * sizeof(Elf64_Rela);
  return ElfRelocation{table, ByteCursor(file.contents(table), offset).read<Elf64_Rela>()};
}

std::optional<PltEntry> decode_stub(const ElfFile& file, const ElfSection& section, uint64_t start) {
  CodeView code(file);
  const std::optional<ElfRelocation> relocation = relocation_of_stub(file, code, start);
  if (!relocation) return std::nullopt;
  const bool is_short = !section.range().holds(start + 8) || plt_slot_of(code, start + 8);
  return PltEntry{{{start}, {start + (is_short ? 8 : 16)}}, *relocation};
}

}  // namespace

const uint32_t kResolverRelocation = R_X86_64_IRELATIVE;

std::optional<PltEntry> plt_entry_at(const ElfFile& file, const ElfSection& section, uint64_t address) {
  // Stubs take 8 or 16 bytes, and not every linker says which.
  const uint64_t offset = address - section.header.sh_addr;
  if (auto entry = decode_stub(file, section, address - offset % 8)) return entry;
  return decode_stub(file, section, address - offset % 16);
}

std::optional<uint64_t> plt_slot_of(CodeView& code, uint64_t address) {
  code.skip(address, kEndBranch);
  code.skip(address, kBoundPrefix);
  if (!code.skip(address, kJumpThroughSlot)) return std::nullopt;
  return address + code.operand_before(address);
}

// A stub pushes its index and jumps to the header, which pushes one more word.
std::optional<int> plt_words_pushed(CodeView& code, uint64_t address) {
  if (is_plt_header(code, address)) return 1;
  if (address % 16 == kPushSlot.size() && is_plt_header(code, address - kPushSlot.size())) return 2;
  code.skip(address, kEndBranch);
  const bool before_push = code.skip(address, kPushIndex);
  if (!code.matches(address - kPushIndex.size(), kPushIndex)) return std::nullopt;
  code.skip(address, kBoundPrefix);
  if (!code.skip(address, kJump) || !is_plt_header(code, address + code.operand_before(address)))
    return std::nullopt;
  return before_push ? 0 : 1;
}

}  // namespace prof::elf
