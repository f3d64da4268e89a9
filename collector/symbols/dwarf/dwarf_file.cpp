#include "collector/symbols/dwarf/dwarf_file.h"

#include <gelf.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <new>

#include "collector/base/shortage.h"
#include "collector/symbols/byte_cursor.h"

namespace prof {
namespace {

constexpr std::array<std::string_view, 10> kSectionsForNaming = {
    "info", "abbrev", "aranges", "line", "line_str", "str", "str_offsets", "addr", "ranges", "rnglists"};

bool is_needed_for_naming(std::string_view name) {
  // libdw expands the old .zdebug sections itself.
  if (!name.starts_with(".debug_") && !name.starts_with(".zdebug_")) return false;
  name.remove_prefix(name.find('_') + 1);
  return std::find(kSectionsForNaming.begin(), kSectionsForNaming.end(), name) != kSectionsForNaming.end();
}

// Only libelf's copy of the header changes.
void hide_from_libdw(const ElfSection& section) {
  Elf64_Shdr header = section.header;
  header.sh_type = SHT_NOBITS;
  gelf_update_shdr(section.handle, &header);
}

__attribute__((noreturn)) void throw_bad_alloc() { throw std::bad_alloc(); }

}  // namespace

void throw_when_out_of_memory(Dwarf* dwarf) { dwarf_new_oom_handler(dwarf, throw_bad_alloc); }

DwarfFile::DwarfFile(const ElfFile& file) {
  for (const ElfSection& section : file.sections()) {
    if (is_needed_for_naming(section.name) && !section.bytes.empty()) {
      const bool compressed = (section.header.sh_flags & SHF_COMPRESSED) != 0;
      const std::string_view bytes = compressed ? show_expanded(section) : section.bytes;
      if (section.name == ".debug_aranges") address_ranges_ = bytes;
    } else if (section.name.find("debug") != std::string::npos) {
      hide_from_libdw(section);
    }
  }
  errno = 0;
  dwarf_.reset(dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr));
  if (dwarf_) {
    throw_when_out_of_memory(handle());
  } else {
    note_if_shortage(errno);
  }
}

std::string_view DwarfFile::show_expanded(const ElfSection& section) {
  LazySection& contents = expanded_.try_emplace(section.name, section.bytes).first->second;
  if (section.name != ".debug_info" && section.name != ".debug_line") contents.expand_to(contents.size());

  Elf64_Shdr header = section.header;
  header.sh_flags &= ~uint64_t{SHF_COMPRESSED};
  gelf_update_shdr(section.handle, &header);
  // Which of the two libdw reads depends on its version.
  for (Elf_Data* data : {elf_getdata(section.handle, nullptr), elf_rawdata(section.handle, nullptr)}) {
    if (data == nullptr) continue;
    data->d_buf = contents.data();
    data->d_size = contents.size();
  }
  return {contents.data(), contents.size()};
}

void DwarfFile::need(std::string_view name, uint64_t offset) {
  const auto found = expanded_.find(name);
  if (found == expanded_.end() || offset >= found->second.size()) return;
  LazySection& contents = found->second;
  contents.expand_to(offset + sizeof(uint32_t));
  // The mark of 64-bit DWARF reads as a length that takes in the rest of the section.
  const auto length = ByteCursor({contents.data(), contents.size()}, offset).read<uint32_t>();
  contents.expand_to(offset + sizeof length + length);
}

void DwarfFile::need_all_units() {
  const auto found = expanded_.find(".debug_info");
  if (found != expanded_.end()) found->second.expand_to(found->second.size());
}

bool DwarfFile::damaged() const {
  return std::any_of(expanded_.begin(), expanded_.end(),
                     [](const auto& each) { return each.second.damaged(); });
}

}  // namespace prof
