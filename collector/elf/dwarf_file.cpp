#include "collector/elf/dwarf_file.h"

#include <gelf.h>

#include <algorithm>
#include <cerrno>
#include <new>
#include <set>

#include "collector/base/shortage.h"
#include "collector/elf/byte_cursor.h"

namespace prof::elf {
namespace {

__attribute__((noreturn)) void throw_bad_alloc() { throw std::bad_alloc(); }

void point_libelf_at(std::string_view bytes, const ElfSection& section) {
  // Which of the two libdw reads depends on its version.
  for (Elf_Data* data : {elf_getdata(section.handle, nullptr), elf_rawdata(section.handle, nullptr)}) {
    if (data == nullptr) continue;
    data->d_buf = const_cast<char*>(bytes.data());
    data->d_size = bytes.size();
  }
}

// An ELF file with a section of one byte for each.
std::unique_ptr<ElfFile> file_of_headers(const DwarfFile::Sections& sections) {
  std::string names(1, '\0');
  std::vector<Elf64_Shdr> headers(2);
  for (const auto& [name, bytes] : sections) {
    if (bytes.empty()) continue;
    headers.push_back(
        {.sh_name = static_cast<uint32_t>(names.size()), .sh_type = SHT_PROGBITS, .sh_size = 1});
    names += ".debug_" + name + '\0';
  }
  const size_t headers_size = headers.size() * sizeof(Elf64_Shdr);
  headers[1] = {
      .sh_type = SHT_STRTAB, .sh_offset = sizeof(Elf64_Ehdr) + headers_size, .sh_size = names.size()};
  const Elf64_Ehdr header{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      .e_version = EV_CURRENT,
      .e_shoff = sizeof header,
      .e_ehsize = sizeof header,
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = static_cast<uint16_t>(headers.size()),
      .e_shstrndx = 1};
  auto file = ElfFile::from_bytes(std::string(reinterpret_cast<const char*>(&header), sizeof header)
                                      .append(reinterpret_cast<const char*>(headers.data()), headers_size)
                                      .append(names));
  if (!file) throw std::bad_alloc();
  return file;
}

}  // namespace

bool is_compressed(const ElfSection& section) {
  return (section.header.sh_flags & SHF_COMPRESSED) != 0 || section.name.starts_with(".zdebug_");
}

DwarfFile::DwarfFile(const Sections& sections) : headers_(file_of_headers(sections)), file_(headers_.get()) {
  for (const auto& [name, bytes] : sections) {
    if (const ElfSection* section = file_->debug_section(name)) point_libelf_at(bytes, *section);
  }
  start_libdw();
}

DwarfFile::DwarfFile(const ElfFile& file, const std::vector<std::string>& sections,
                     uint64_t max_section_bytes)
    : file_(&file) {
  std::set<const ElfSection*> shown;
  for (const std::string& name : sections) {
    const ElfSection* section = file.debug_section(name);
    if (section != nullptr && prepare(name, *section, max_section_bytes)) shown.insert(section);
  }
  for (const ElfSection& section : file.sections()) {
    if (section.name.find("debug") == std::string::npos || shown.contains(&section)) continue;
    Elf64_Shdr hidden = section.header;
    hidden.sh_type = SHT_NOBITS;
    gelf_update_shdr(section.handle, &hidden);  // only libelf's copy changes
  }
  if (shown.contains(file.debug_section("abbrev"))) rename_skeleton_ids();
  start_libdw();
}

void DwarfFile::rename_skeleton_ids() {
  // Each attribute as a LEB128, then DW_FORM_data8.
  constexpr std::string_view kId = "\xb1\x42\x07";
  constexpr std::string_view kRenamed = "\xb1\x7e\x07";
  if (contents("abbrev").find(kId) == std::string_view::npos) return;
  abbreviations_ = contents("abbrev");
  for (size_t at = 0; (at = abbreviations_.find(kId, at)) != std::string::npos;)
    kRenamed.copy(&abbreviations_[at], kRenamed.size());
  point_libelf_at(abbreviations_, *file_->debug_section("abbrev"));
}

void DwarfFile::start_libdw() {
  errno = 0;
  dwarf_.reset(dwarf_begin_elf(file_->handle(), DWARF_C_READ, nullptr));
  if (dwarf_) {
    // By default libdw ends the process instead. After the std::bad_alloc, the handle may only be closed.
    dwarf_new_oom_handler(handle(), throw_bad_alloc);
  } else {
    note_if_shortage(errno);
  }
}

// False if the section is too large, or may be.
bool DwarfFile::prepare(const std::string& name, const ElfSection& section, uint64_t max_bytes) {
  Elf64_Shdr header = section.header;
  if (header.sh_size > max_bytes) return false;
  if (!is_compressed(section)) return true;
  CompressedSection& inflated = compressed_.try_emplace(name, file_->contents(&section)).first->second;
  if (inflated.size() > max_bytes) return false;
  if (name != "info" && name != "line") inflated.inflate_to(inflated.size());
  // libdw would inflate it again, past the limit.
  if (std::string_view(inflated.data(), inflated.size()).starts_with("ZLIB")) return false;

  header.sh_flags &= ~uint64_t{SHF_COMPRESSED};
  gelf_update_shdr(section.handle, &header);
  point_libelf_at({inflated.data(), inflated.size()}, section);
  return true;
}

std::string_view DwarfFile::contents(const std::string& section) const {
  const auto found = compressed_.find(section);
  if (found == compressed_.end()) return file_->contents(file_->debug_section(section));
  return {found->second.data(), found->second.size()};
}

void DwarfFile::need(std::string_view name, uint64_t offset) {
  const auto found = compressed_.find(name);
  if (found == compressed_.end() || offset >= found->second.size()) return;
  CompressedSection& section = found->second;
  section.inflate_to(offset + sizeof(uint32_t));
  // The mark of 64-bit DWARF reads as a length that takes in the rest of the section.
  const auto length = ByteCursor({section.data(), section.size()}, offset).read<uint32_t>();
  section.inflate_to(offset + sizeof length + length);
}

void DwarfFile::need_all_units() {
  const auto found = compressed_.find("info");
  if (found != compressed_.end()) found->second.inflate_to(found->second.size());
}

bool DwarfFile::damaged() const {
  return std::ranges::any_of(compressed_, [](const auto& each) { return each.second.damaged(); });
}

}  // namespace prof::elf
