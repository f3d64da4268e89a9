#include "collector/unwinding/cfi_section.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "collector/unwinding/registers_x86_64.h"

namespace prof {
namespace {

// Several times that of a web browser, and read in under a tenth of a second.
constexpr uint64_t kMaxEhFrameBytes = 128 << 20;
// It has no index, so libdw reads through it once, at some 20 MB a second.
constexpr uint64_t kMaxDebugFrameBytes = 16 << 20;
constexpr uint32_t kZstdCompression = 2;  // ELFCOMPRESS_ZSTD

// The start of .eh_frame_hdr, in the one encoding that linkers use.
struct SearchTableHeader {
  uint8_t version;
  uint8_t frame_encoding;
  uint8_t count_encoding;
  uint8_t entry_encoding;
  int32_t frame_offset;
  uint32_t count;
};

struct SearchTableEntry {
  int32_t function;
  int32_t description;
};

bool is_usable(const SearchTableHeader& header, uint64_t size) {
  return header.version == 1 && header.frame_encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4) &&
         header.count_encoding == DW_EH_PE_udata4 &&
         header.entry_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4) && header.count > 0 &&
         sizeof header + uint64_t{header.count} * sizeof(SearchTableEntry) <=
             std::min(size, kMaxEhFrameBytes);
}

struct PackedSection {
  uint32_t compression = 0;
  uint64_t size = 0;
  uint64_t header_size = 0;
};

std::optional<PackedSection> packing_of(const ElfImage& image, const Elf64_Shdr& section, bool gnu_style) {
  if (gnu_style) {  // "ZLIB", then the size with its most significant byte first
    uint64_t size = 0;
    if (!image.read_value(FileOffset{section.sh_offset + 4}, size)) return std::nullopt;
    return PackedSection{ELFCOMPRESS_ZLIB, __builtin_bswap64(size), 12};
  }
  if ((section.sh_flags & SHF_COMPRESSED) == 0) return PackedSection{0, section.sh_size, 0};
  Elf64_Chdr header{};
  if (!image.read_value(FileOffset{section.sh_offset}, header)) return std::nullopt;
  return PackedSection{header.ch_type, header.ch_size, sizeof header};
}

bool unpack_section(const ElfImage& image, const Elf64_Shdr& section, const PackedSection& packing,
                    std::span<std::byte> out) {
  if (packing.compression == 0) return image.read(FileOffset{section.sh_offset}, out) == out.size();
  if (section.sh_size <= packing.header_size) return false;
  std::vector<std::byte> packed(section.sh_size - packing.header_size);
  if (image.read(FileOffset{section.sh_offset + packing.header_size}, packed) != packed.size()) return false;
  if (packing.compression == kZstdCompression) {
    return ZSTD_decompress(out.data(), out.size(), packed.data(), packed.size()) == out.size();
  }
  uLongf size = out.size();
  return uncompress(reinterpret_cast<Bytef*>(out.data()), &size,
                    reinterpret_cast<const Bytef*>(packed.data()), packed.size()) == Z_OK;
}

}  // namespace

struct CfiSection::Part {
  const char* name;
  uint64_t address;
  uint64_t size;
};

CfiSection::~CfiSection() {
  if (dwarf_ != nullptr) {
    dwarf_end(dwarf_);
  } else if (cfi_ != nullptr) {
    dwarf_cfi_end(cfi_);
  }
  elf_end(elf_);
}

// Makes a file of the given sections, and returns where their contents go.
std::vector<std::span<std::byte>> CfiSection::lay_out(std::span<const Part> parts) {
  std::vector<Elf64_Shdr> sections(parts.size() + 2);
  std::string names(1, '\0');
  uint64_t size = sizeof(Elf64_Ehdr) + sections.size() * sizeof(Elf64_Shdr);
  for (size_t i = 0; i < parts.size(); ++i) {
    sections[i + 1] = {.sh_name = static_cast<uint32_t>(names.size()),
                       .sh_type = SHT_PROGBITS,
                       .sh_addr = parts[i].address,
                       .sh_offset = size,
                       .sh_size = parts[i].size};
    names.append(parts[i].name).push_back('\0');
    size = (size + parts[i].size + 7) & ~uint64_t{7};
  }
  sections.back() = {.sh_type = SHT_STRTAB, .sh_offset = size, .sh_size = names.size()};
  const Elf64_Ehdr header{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      .e_type = ET_DYN,
      .e_machine = kElfMachine,
      .e_version = EV_CURRENT,
      .e_shoff = sizeof(Elf64_Ehdr),
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = static_cast<uint16_t>(sections.size()),
      .e_shstrndx = static_cast<uint16_t>(parts.size() + 1)};
  file_.resize(size + names.size());
  std::memcpy(file_.data(), &header, sizeof header);
  std::memcpy(&file_[sizeof header], sections.data(), sections.size() * sizeof(Elf64_Shdr));
  std::memcpy(&file_[size], names.data(), names.size());
  std::vector<std::span<std::byte>> contents;
  for (size_t i = 0; i < parts.size(); ++i)
    contents.emplace_back(&file_[sections[i + 1].sh_offset], parts[i].size);
  return contents;
}

bool CfiSection::open_elf() {
  elf_version(EV_CURRENT);
  elf_ = elf_memory(reinterpret_cast<char*>(file_.data()), file_.size());
  return elf_ != nullptr;
}

std::unique_ptr<CfiSection> CfiSection::open_eh_frame(const ElfImage& image) {
  std::vector<Part> parts;
  Part frames{".eh_frame", 0, 0};
  const Elf64_Phdr* table = image.segment_of_type(PT_GNU_EH_FRAME);
  SearchTableHeader header{};
  if (table != nullptr && image.read_value(ElfAddress{table->p_vaddr}, header) &&
      is_usable(header, table->p_filesz)) {
    parts.push_back(
        {".eh_frame_hdr", table->p_vaddr, sizeof header + header.count * sizeof(SearchTableEntry)});
    frames.address = table->p_vaddr + 4 + static_cast<uint64_t>(header.frame_offset);
  }
  if (const Elf64_Shdr* section = image.section(".eh_frame")) {
    frames = {".eh_frame", section->sh_addr, section->sh_size};
  } else if (const Elf64_Phdr* segment = image.segment_at(ElfAddress{frames.address});
             segment && !parts.empty()) {
    frames.size = segment->p_vaddr + segment->p_filesz - frames.address;
  }
  if (frames.size == 0 || frames.size > kMaxEhFrameBytes) return nullptr;
  parts.push_back(frames);
  if (!std::ranges::all_of(parts, [&](const Part& part) { return image.holds(FileOffset{0}, part.size); })) {
    return nullptr;
  }

  auto result = std::make_unique<CfiSection>();
  const auto contents = result->lay_out(parts);
  for (size_t i = 0; i < parts.size(); ++i) {
    if (image.read(ElfAddress{parts[i].address}, contents[i]) != parts[i].size) return nullptr;
  }
  if (parts.size() == 2) {
    result->search_table_ = contents[0].subspan(sizeof header);
    result->search_base_ = parts[0].address;
  }
  if (result->open_elf()) result->cfi_ = dwarf_getcfi_elf(result->elf_);
  return result->cfi_ != nullptr ? std::move(result) : nullptr;
}

std::unique_ptr<CfiSection> CfiSection::open_debug_frame(const ElfImage& image) {
  const Elf64_Shdr* gnu_style = image.section(".zdebug_frame");
  const Elf64_Shdr* section = gnu_style != nullptr ? gnu_style : image.section(".debug_frame");
  if (section == nullptr || section->sh_size > kMaxDebugFrameBytes) return nullptr;
  const std::optional<PackedSection> packing = packing_of(image, *section, gnu_style != nullptr);
  if (!packing || packing->size == 0 || packing->size > kMaxDebugFrameBytes) return nullptr;

  auto result = std::make_unique<CfiSection>();
  const Part part{".debug_frame", 0, packing->size};
  if (!unpack_section(image, *section, *packing, result->lay_out({&part, 1})[0]) || !result->open_elf()) {
    return nullptr;
  }
  result->dwarf_ = dwarf_begin_elf(result->elf_, DWARF_C_READ, nullptr);
  if (result->dwarf_ != nullptr) result->cfi_ = dwarf_getcfi(result->dwarf_);
  return result->cfi_ != nullptr ? std::move(result) : nullptr;
}

std::optional<ElfRange> CfiSection::function_at(ElfAddress address) const {
  const size_t count = search_table_.size() / sizeof(SearchTableEntry);
  const auto start_of = [this](size_t index) {
    SearchTableEntry entry{};
    std::memcpy(&entry, &search_table_[index * sizeof entry], sizeof entry);
    return ElfAddress{search_base_ + static_cast<uint64_t>(entry.function)};
  };
  size_t after = 0;
  for (size_t end = count; after < end;) {
    const size_t middle = after + (end - after) / 2;
    if (start_of(middle) <= address) {
      after = middle + 1;
    } else {
      end = middle;
    }
  }
  if (after == 0) return std::nullopt;
  return ElfRange{start_of(after - 1), after < count ? start_of(after) : ElfAddress{UINT64_MAX}};
}

}  // namespace prof
