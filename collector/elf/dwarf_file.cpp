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

}  // namespace

void throw_when_out_of_memory(Dwarf* dwarf) { dwarf_new_oom_handler(dwarf, throw_bad_alloc); }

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
  errno = 0;
  dwarf_.reset(dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr));
  if (dwarf_) {
    throw_when_out_of_memory(handle());
  } else {
    note_if_shortage(errno);
  }
}

// False if the section is too large, or may be.
bool DwarfFile::prepare(const std::string& name, const ElfSection& section, uint64_t max_bytes) {
  Elf64_Shdr header = section.header;
  if (header.sh_size > max_bytes) return false;
  if ((header.sh_flags & SHF_COMPRESSED) == 0 && !section.name.starts_with(".zdebug_")) return true;
  CompressedSection& inflated = compressed_.try_emplace(name, file_->contents(&section)).first->second;
  if (inflated.size() > max_bytes) return false;
  if (name != "info" && name != "line") inflated.inflate_to(inflated.size());
  // libdw would inflate it again, past the limit.
  if (std::string_view(inflated.data(), inflated.size()).starts_with("ZLIB")) return false;

  header.sh_flags &= ~uint64_t{SHF_COMPRESSED};
  gelf_update_shdr(section.handle, &header);
  // Which of the two libdw reads depends on its version.
  for (Elf_Data* data : {elf_getdata(section.handle, nullptr), elf_rawdata(section.handle, nullptr)}) {
    if (data == nullptr) continue;
    data->d_buf = inflated.data();
    data->d_size = inflated.size();
  }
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
