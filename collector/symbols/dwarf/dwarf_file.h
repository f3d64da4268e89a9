#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <memory>
#include <string>

#include "collector/symbols/dwarf/lazy_section.h"
#include "collector/symbols/elf/elf_file.h"

namespace prof {

// Left alone, libdw ends the process. After the exception, the handle is fit only to be closed.
void throw_when_out_of_memory(Dwarf* dwarf);

// A libdw handle on an ELF file. Left alone, libdw inflates every section whole, knows no zstd, and opens
// whatever path the file names. So it is shown only the sections that naming needs, expanded by us. Units and
// line programs, which are most of the bytes, must be asked for before libdw is led to them.
class DwarfFile {
 public:
  // `file` must outlive the object, and serves only one.
  explicit DwarfFile(const ElfFile& file);

  // Null if the file has no usable DWARF.
  Dwarf* handle() const { return dwarf_.get(); }
  std::string_view address_ranges() const { return address_ranges_; }  // .debug_aranges
  bool damaged() const;

  // Each makes its section readable through the unit or program that starts at the offset.
  void need_unit(uint64_t offset) { need(".debug_info", offset); }
  void need_line_program(uint64_t offset) { need(".debug_line", offset); }
  void need_all_units();

 private:
  std::string_view show_expanded(const ElfSection& section);
  void need(std::string_view name, uint64_t offset);

  std::map<std::string, LazySection, std::less<>> expanded_;
  std::string_view address_ranges_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, dwarf_end};
};

}  // namespace prof
