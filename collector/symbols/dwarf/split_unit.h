#pragma once

#include <memory>
#include <string>

#include "collector/elf/dwarf_file.h"
#include "collector/symbols/dwarf/split_file.h"

namespace prof::symbols {

// A split unit joined with its skeleton into an ordinary unit, which any version of libdw reads. libdw's own
// joining opens whatever paths the skeleton names, looks nowhere else, and knows packages only from 0.191.
class SplitUnit {
 public:
  // Null unless the file holds the unit that has the skeleton's id. `module`, which holds the skeleton, must
  // outlive the object.
  static std::unique_ptr<SplitUnit> open(std::shared_ptr<SplitFile> file, const elf::DwarfFile& module,
                                         Dwarf_Die skeleton);

  Dwarf_Die root() const { return root_; }

 private:
  bool join(const SplitSections& sections, const elf::DwarfFile& module, Dwarf_Die skeleton);

  std::shared_ptr<SplitFile> file_;
  std::string info_;
  std::string abbrev_;
  std::unique_ptr<elf::DwarfFile> dwarf_;
  Dwarf_Die root_ = {};
};

}  // namespace prof::symbols
