#include "collector/elf/inferred_sections.h"

#include <map>

#include "collector/elf/byte_cursor.h"

namespace prof::elf {
namespace {

// Each is far more than a linked program has, and bounds the work on a damaged one.
constexpr uint64_t kMaxDynamicBytes = 64 << 10;
constexpr uint64_t kMaxImportBytes = 16 << 20;
constexpr uint64_t kMaxHashBuckets = 1 << 22;
constexpr uint64_t kMaxHashChainLength = 1 << 16;

// The value of each tag in PT_DYNAMIC.
using DynamicTags = std::map<int64_t, uint64_t>;

DynamicTags read_dynamic_tags(const ElfFile& file) {
  DynamicTags tags;
  const Elf64_Phdr* segment = file.segment_of_type(PT_DYNAMIC);
  if (segment == nullptr) return tags;
  const std::string bytes =
      file.read_bytes(ElfAddress{segment->p_vaddr}, std::min(segment->p_filesz, kMaxDynamicBytes));
  ByteCursor cursor(bytes);
  for (auto entry = cursor.read<Elf64_Dyn>(); entry.d_tag != DT_NULL; entry = cursor.read<Elf64_Dyn>())
    tags[entry.d_tag] = entry.d_un.d_val;
  return tags;
}

// The last symbol ends the chain that starts last.
uint64_t count_gnu_hashed_symbols(const ElfFile& file, uint64_t table) {
  struct {
    uint32_t buckets, first_hashed, filter_words, filter_shift;
  } header{};
  if (!file.read_value(ElfAddress{table}, header) || header.buckets > kMaxHashBuckets) return 0;
  const uint64_t buckets_at = table + sizeof header + uint64_t{header.filter_words} * 8;
  const std::string buckets = file.read_bytes(ElfAddress{buckets_at}, uint64_t{header.buckets} * 4);
  uint32_t last_start = 0;
  for (ByteCursor cursor(buckets); cursor.ok();) last_start = std::max(last_start, cursor.read<uint32_t>());
  if (last_start < header.first_hashed) return header.first_hashed;

  const std::string chain = file.read_bytes(
      ElfAddress{buckets_at + buckets.size() + uint64_t{last_start - header.first_hashed} * 4},
      kMaxHashChainLength * 4);
  uint64_t count = uint64_t{last_start} + 1;
  for (ByteCursor cursor(chain); cursor.ok() && (cursor.read<uint32_t>() & 1) == 0;) ++count;
  return count;
}

// No tag gives the size of the symbol table, but the hash tables and the relocations imply it.
uint64_t count_dynamic_symbols(const ElfFile& file, DynamicTags& tags) {
  uint32_t count = 0;
  if (tags[DT_HASH] != 0 && file.read_value(ElfAddress{tags[DT_HASH] + 4}, count)) return count;
  uint64_t most = tags[DT_GNU_HASH] != 0 ? count_gnu_hashed_symbols(file, tags[DT_GNU_HASH]) : 0;
  // The hash table of a program that exports nothing does not even count its imports.
  const std::string imports =
      file.read_bytes(ElfAddress{tags[DT_JMPREL]}, std::min(tags[DT_PLTRELSZ], kMaxImportBytes));
  for (ByteCursor cursor(imports); cursor.rest().size() >= sizeof(Elf64_Rela);)
    most = std::max<uint64_t>(most, ELF64_R_SYM(cursor.read<Elf64_Rela>().r_info) + 1);
  return most;
}

}  // namespace

std::vector<ElfSection> infer_sections(const ElfFile& file) {
  std::vector<ElfSection> sections(1);
  // Returns the new section's index, or 0 if it does not lie within a segment.
  const auto add = [&](const char* name, uint32_t type, uint64_t address, uint64_t size, uint32_t link) {
    const Elf64_Phdr* segment = file.segment_at({address});
    if (address == 0 || segment == nullptr || size > segment->p_filesz - (address - segment->p_vaddr))
      return 0U;
    sections.push_back({.name = name,
                        .header = {.sh_type = type,
                                   .sh_flags = SHF_ALLOC,
                                   .sh_addr = address,
                                   .sh_offset = segment->p_offset + (address - segment->p_vaddr),
                                   .sh_size = size,
                                   .sh_link = link}});
    return static_cast<uint32_t>(sections.size() - 1);
  };
  DynamicTags tags = read_dynamic_tags(file);
  const uint32_t names = add(".dynstr", SHT_STRTAB, tags[DT_STRTAB], tags[DT_STRSZ], 0);
  const uint32_t symbols = add(".dynsym", SHT_DYNSYM, tags[DT_SYMTAB],
                               count_dynamic_symbols(file, tags) * sizeof(Elf64_Sym), names);
  add(".rela.plt", SHT_RELA, tags[DT_JMPREL], tags[DT_PLTRELSZ], symbols);
  add(".rela.dyn", SHT_RELA, tags[DT_RELA], tags[DT_RELASZ], symbols);

  for (const Elf64_Phdr& segment : file.segments()) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    // PLT stubs are found by their alignment within the section.
    const uint64_t padding = segment.p_vaddr % 16;
    sections.push_back({.name = ".text",
                        .header = {.sh_type = SHT_PROGBITS,
                                   .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                                   .sh_addr = segment.p_vaddr - padding,
                                   .sh_offset = segment.p_offset - padding,
                                   .sh_size = segment.p_filesz + padding}});
  }
  return sections;
}

}  // namespace prof::elf
