#include "collector/elf/call_frames.h"

#include <dwarf.h>

#include <array>
#include <cstring>
#include <unordered_map>

#include "collector/elf/byte_cursor.h"
#include "collector/elf/dwarf_file.h"

namespace prof::elf {
namespace {

// Several times that of a web browser, and read in under a tenth of a second.
constexpr uint64_t kMaxEhFrameBytes = 128 << 20;
// It has no index, so libdw reads through it once, at some 20 MB a second.
constexpr uint64_t kMaxDebugFrameBytes = 16 << 20;
constexpr uint8_t kPointerFormatMask = 0x0f;
constexpr uint8_t kPointerBaseMask = 0x70;

// The start of .eh_frame_hdr. Entries of 8 bytes follow.
struct SearchTableHeader {
  // The version, and the encodings of the two fields below and of the entries, as all linkers write them.
  static constexpr std::array<uint8_t, 4> kUsualFormat = {
      1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4};
  std::array<uint8_t, 4> format;
  int32_t frames_offset;
  uint32_t count;
};

// Either is empty if it is absent or too large.
struct EhFrameRanges {
  ElfRange search_table;
  ElfRange frames;
};

EhFrameRanges find_eh_frame(const ElfFile& file) {
  EhFrameRanges found;
  const Elf64_Phdr* table = file.segment_of_type(PT_GNU_EH_FRAME);
  SearchTableHeader header{};
  if (table != nullptr && file.read_value(ElfAddress{table->p_vaddr}, header) &&
      header.format == SearchTableHeader::kUsualFormat && header.count > 0) {
    const uint64_t size = sizeof header + uint64_t{header.count} * 8;
    if (size <= table->p_filesz) found.search_table = {{table->p_vaddr}, {table->p_vaddr + size}};
    // Without section headers, only the end of the segment bounds the frames.
    const ElfAddress start{table->p_vaddr + sizeof header.format +
                           static_cast<uint64_t>(header.frames_offset)};
    if (const Elf64_Phdr* segment = file.segment_at(start))
      found.frames = {start, {segment->p_vaddr + segment->p_filesz}};
  }
  if (const ElfSection* section = file.section(".eh_frame")) found.frames = section->range();
  for (ElfRange* range : {&found.search_table, &found.frames}) {
    if (range->size() > kMaxEhFrameBytes || !file.holds({0}, range->size())) *range = {};
  }
  return found;
}

// An ELF file that holds only the search table and the frames, in that order. In the real file libdw would
// miss a table that follows the frames, as gold's does, and without section headers it would read the whole
// file.
std::unique_ptr<ElfFile> extract_eh_frame(const ElfFile& file) {
  const auto [table, frames] = find_eh_frame(file);
  if (frames.size() == 0) return nullptr;
  struct Headers {
    Elf64_Ehdr file;
    std::array<Elf64_Shdr, 4> sections;
    std::array<char, 32> names;
  } headers{file.header(), {}, {"\0.eh_frame_hdr\0.eh_frame"}};
  headers.file.e_phoff = headers.file.e_phnum = 0;
  headers.file.e_shoff = offsetof(Headers, sections);
  headers.file.e_shnum = headers.sections.size();
  headers.file.e_shstrndx = 1;
  headers.sections[1] = {
      .sh_type = SHT_STRTAB, .sh_offset = offsetof(Headers, names), .sh_size = headers.names.size()};

  std::string bytes(sizeof headers + table.size() + frames.size(), '\0');
  uint64_t offset = sizeof headers;
  const auto add = [&](Elf64_Shdr& section, uint32_t name, ElfRange range) {
    section = {name, SHT_PROGBITS, SHF_ALLOC, range.start.value, offset, range.size()};
    offset += range.size();
    return file.read(range.start, std::as_writable_bytes(
                                      std::span(&bytes[section.sh_offset], range.size()))) == range.size();
  };
  if ((table.size() != 0 && !add(headers.sections[2], 1, table)) || !add(headers.sections[3], 15, frames))
    return nullptr;
  std::memcpy(bytes.data(), &headers, sizeof headers);
  return ElfFile::from_bytes(std::move(bytes));
}

ByteCursor cursor_between(const uint8_t* start, const uint8_t* end) {
  return ByteCursor(std::string_view(reinterpret_cast<const char*>(start), static_cast<size_t>(end - start)));
}

// Gives 0 for the formats that no linker uses for addresses.
uint64_t read_encoded(ByteCursor& cursor, uint8_t encoding) {
  switch (encoding & kPointerFormatMask) {
    case DW_EH_PE_sdata4:
      return static_cast<uint64_t>(int64_t{cursor.read<int32_t>()});
    case DW_EH_PE_udata4:
      return cursor.read<uint32_t>();
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
      return cursor.read<uint64_t>();
    default:
      return 0;
  }
}

uint8_t address_encoding_of(const Dwarf_CIE& cie) {
  if (cie.augmentation_data == nullptr) return DW_EH_PE_absptr;
  ByteCursor data = cursor_between(cie.augmentation_data, cie.augmentation_data + cie.augmentation_data_size);
  for (const char letter : std::string_view(cie.augmentation)) {
    if (letter == 'R') return data.read<uint8_t>();
    if (letter == 'L') data.take(1);
    if (letter == 'P') read_encoded(data, data.read<uint8_t>());
  }
  return DW_EH_PE_absptr;
}

}  // namespace

std::shared_ptr<Dwarf_CFI> open_eh_frame(const ElfFile& file) {
  const std::shared_ptr<ElfFile> extract = extract_eh_frame(file);
  if (!extract) return nullptr;
  return {dwarf_getcfi_elf(extract->handle()), [extract](Dwarf_CFI* cfi) { dwarf_cfi_end(cfi); }};
}

std::shared_ptr<Dwarf_CFI> open_debug_frame(const ElfFile& file) {
  if (file.debug_section("frame") == nullptr) return nullptr;
  const auto dwarf =
      std::make_shared<DwarfFile>(file, std::vector<std::string>{"frame"}, kMaxDebugFrameBytes);
  if (dwarf->damaged()) return nullptr;
  return {dwarf, dwarf_getcfi(dwarf->handle())};
}

FunctionExtents read_function_extents(const ElfFile& file) {
  const ElfRange frames = find_eh_frame(file).frames;
  const ElfSection* mapped = file.image().empty() ? nullptr : file.section(".eh_frame");
  const std::string copy = mapped != nullptr ? "" : file.read_bytes(frames.start, frames.size());
  const std::string_view bytes = mapped != nullptr ? file.contents(mapped).substr(0, frames.size()) : copy;
  Elf_Data data{.d_buf = const_cast<char*>(bytes.data()), .d_size = bytes.size()};
  const auto* base = reinterpret_cast<const uint8_t*>(bytes.data());

  FunctionExtents extents;
  std::unordered_map<Dwarf_Off, uint8_t> encodings;  // by CIE
  Dwarf_CFI_Entry entry;
  for (Dwarf_Off offset = 0, next = 0;
       dwarf_next_cfi(file.header().e_ident, &data, true, offset, &next, &entry) == 0 && next > offset;
       offset = next) {
    if (dwarf_cfi_cie_p(&entry)) {
      encodings[offset] = address_encoding_of(entry.cie);
      continue;
    }
    const auto encoding = encodings.find(entry.fde.CIE_pointer);
    if (encoding == encodings.end() || entry.fde.end < entry.fde.start) continue;
    ByteCursor fields = cursor_between(entry.fde.start, entry.fde.end);
    uint64_t start = read_encoded(fields, encoding->second);
    const uint64_t size = read_encoded(fields, encoding->second);
    if ((encoding->second & kPointerBaseMask) == DW_EH_PE_pcrel) {
      start += frames.start.value + static_cast<uint64_t>(entry.fde.start - base);
    }
    extents.add(start, start + size, {});
  }
  extents.seal();
  return extents;
}

}  // namespace prof::elf
