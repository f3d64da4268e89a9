#include "collector/symbols/byte_cursor.h"
#include "collector/symbols/elf/plt.h"

namespace prof {
namespace {

using namespace std::string_view_literals;

constexpr auto kEndBranch = "\xf3\x0f\x1e\xfa"sv;
constexpr auto kBoundPrefix = "\xf2"sv;
constexpr auto kJumpThroughSlot = "\xff\x25"sv;
constexpr auto kPushIndex = "\x68"sv;
constexpr auto kLoadIndex = "\x41\xbb"sv;  // mold's stubs pass the index in r11

bool skip_opcode(ByteCursor& code, std::string_view opcode) {
  return code.rest().starts_with(opcode) && !code.take(opcode.size()).empty();
}

std::optional<PltTarget> relocation_target(const ElfFile& file, const ElfSection& table,
                                           const Elf64_Rela& relocation) {
  if (ELF64_R_TYPE(relocation.r_info) == R_X86_64_IRELATIVE) {
    return PltTarget{.resolver = static_cast<uint64_t>(relocation.r_addend)};
  }
  if (table.header.sh_link >= file.sections().size()) return std::nullopt;
  const ElfSection& symbols = file.sections()[table.header.sh_link];
  const auto symbol =
      ByteCursor(symbols.bytes, ELF64_R_SYM(relocation.r_info) * sizeof(Elf64_Sym)).read<Elf64_Sym>();
  const std::string_view name = ByteCursor(file.linked_bytes(symbols), symbol.st_name).read_string();
  if (name.empty()) return std::nullopt;
  return PltTarget{.symbol = name};
}

std::optional<PltTarget> target_of_slot(const ElfFile& file, uint64_t slot) {
  // The first is small, and holds nearly all of them.
  for (const auto name : {".rela.plt"sv, ".rela.iplt"sv, ".rela.dyn"sv}) {
    const ElfSection* table = file.section(name);
    if (table == nullptr) continue;
    for (ByteCursor cursor(table->bytes); cursor.rest().size() >= sizeof(Elf64_Rela);) {
      const auto relocation = cursor.read<Elf64_Rela>();
      if (relocation.r_offset == slot) return relocation_target(file, *table, relocation);
    }
  }
  return std::nullopt;
}

std::optional<PltTarget> target_of_index(const ElfFile& file, uint32_t index) {
  const ElfSection* table = file.section(".rela.plt");
  if (table == nullptr) return std::nullopt;
  return relocation_target(file, *table,
                           ByteCursor(table->bytes, index * sizeof(Elf64_Rela)).read<Elf64_Rela>());
}

std::optional<PltTarget> decode_stub(const ElfFile& file, const ElfSection& section, uint64_t offset) {
  ByteCursor code(section.bytes, offset);
  const bool marked = skip_opcode(code, kEndBranch);
  if (marked && (skip_opcode(code, kPushIndex) || skip_opcode(code, kLoadIndex))) {
    return target_of_index(file, code.read<uint32_t>());
  }
  skip_opcode(code, kBoundPrefix);
  if (!skip_opcode(code, kJumpThroughSlot)) return std::nullopt;
  const auto displacement = static_cast<uint64_t>(int64_t{code.read<int32_t>()});
  const uint64_t next_instruction = section.header.sh_addr + section.bytes.size() - code.rest().size();
  return target_of_slot(file, next_instruction + displacement);
}

}  // namespace

std::optional<PltTarget> plt_target_at(const ElfFile& file, uint64_t address) {
  const ElfSection* section = file.code_section_at(address);
  if (file.machine() != EM_X86_64 || section == nullptr) return std::nullopt;
  if (!section->name.starts_with(".plt") && section->name != ".iplt") return std::nullopt;
  // Stubs take 8 or 16 bytes, and not every linker says which.
  const uint64_t offset = address - section->header.sh_addr;
  if (auto target = decode_stub(file, *section, offset - offset % 8)) return target;
  return decode_stub(file, *section, offset - offset % 16);
}

}  // namespace prof
