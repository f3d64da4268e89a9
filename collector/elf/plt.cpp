#include "collector/elf/plt.h"

#include "preload/shared/cpu.h"

namespace prof::elf {
namespace {

// Ordinary code may look like a stub, but it never jumps through one of the PLT's own slots.
bool is_surely_stub(const ElfFile& file, const PltEntry& entry, uint64_t address) {
  CodeView code(file);
  return entry.range.holds(address) && plt_slot_of(code, entry.range.start.value) &&
         entry.relocation.table == file.section(".rela.plt");
}

}  // namespace

std::optional<PltStub> plt_stub_at(const ElfFile& file, uint64_t address) {
  if (file.header().e_machine != shared::kElfMachine) return std::nullopt;
  const auto section = std::ranges::find_if(file.sections(), [&](const ElfSection& each) {
    return each.has_code_at(address) &&
           (each.name.starts_with(".plt") || each.name == ".iplt" || !file.has_section_headers());
  });
  if (section == file.sections().end()) return std::nullopt;
  const std::optional<PltEntry> entry = plt_entry_at(file, *section, address);
  if (!entry || (!file.has_section_headers() && !is_surely_stub(file, *entry, address))) return std::nullopt;

  PltStub stub{.range = entry->range};
  const Elf64_Rela& relocation = entry->relocation.entry;
  if (ELF64_R_TYPE(relocation.r_info) == kResolverRelocation) {
    stub.resolver = static_cast<uint64_t>(relocation.r_addend);
    return stub;
  }
  stub.symbol = symbol_of(file, entry->relocation);
  return stub.symbol.empty() ? std::nullopt : std::optional(stub);
}

}  // namespace prof::elf
