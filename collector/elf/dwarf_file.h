#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "collector/elf/compressed_section.h"
#include "collector/elf/elf_file.h"

namespace prof::elf {

// What libdw is shown in place of DW_AT_GNU_dwo_id in a file. Given that attribute, it takes a skeleton that
// has children (clang's -fsplit-dwarf-inlining) for a split unit, and then reads neither its ranges nor its
// lines.
inline constexpr unsigned kSkeletonIdAttribute = 0x3f31;

bool is_compressed(const ElfSection& section);

// A libdw handle on some sections of an ELF file. By default libdw inflates every debug section whole, knows
// no zstd, and opens whatever path the file names. So the other sections are hidden from it, and libelf's
// buffer for each compressed one is pointed at a CompressedSection.
class DwarfFile {
 public:
  // Sections are named without ".debug_", and one over `max_section_bytes` is left out. `file` must outlive
  // the object, and can serve no other DwarfFile.
  DwarfFile(const ElfFile& file, const std::vector<std::string>& sections,
            uint64_t max_section_bytes = UINT64_MAX);
  // For sections that are in no one file. Their bytes must outlive the object.
  using Sections = std::map<std::string, std::string_view>;
  explicit DwarfFile(const Sections& sections);

  // Null if the file has no usable DWARF.
  Dwarf* handle() const { return dwarf_.get(); }
  std::string_view contents(const std::string& section) const;
  // Whether a compressed section has turned out to be corrupt.
  bool damaged() const;

  // Units and line programs are most of the bytes, and are inflated only on request. Call these before libdw
  // reads the unit or program that starts at the offset.
  void need_unit(uint64_t offset) { need("info", offset); }
  void need_line_program(uint64_t offset) { need("line", offset); }
  void need_all_units();

 private:
  void rename_skeleton_ids();
  void start_libdw();
  bool prepare(const std::string& name, const ElfSection& section, uint64_t max_bytes);
  void need(std::string_view name, uint64_t offset);

  std::unique_ptr<ElfFile> headers_;  // of sections that were given as bytes
  const ElfFile* file_;
  std::map<std::string, CompressedSection, std::less<>> compressed_;
  std::string abbreviations_;  // a copy, if any had to be changed
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, dwarf_end};
};

}  // namespace prof::elf
