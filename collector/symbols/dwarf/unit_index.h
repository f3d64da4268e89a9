#pragma once

#include <optional>
#include <unordered_set>
#include <vector>

#include "collector/elf/dwarf_file.h"
#include "collector/elf/range_index.h"

namespace prof::symbols {

// Finds the compilation unit of an address. .debug_aranges answers without touching any unit, but clang
// does not write it, so the units that it leaves out are read at the first address that it misses.
class UnitIndex {
 public:
  explicit UnitIndex(elf::DwarfFile& file);

  // The unit's root entry.
  std::optional<Dwarf_Die> find(uint64_t address);
  // Up to so many units that claim the address, that one first.
  std::vector<Dwarf_Die> find_several(uint64_t address, size_t most);
  // Reads the header of every unit.
  std::vector<Dwarf_Die> all();

 private:
  void read_listed_units();
  std::vector<uint64_t> all_offsets();
  void read_unlisted_units();
  std::optional<Dwarf_Die> root_of(uint64_t unit_offset);

  elf::DwarfFile* file_;
  elf::RangeIndex<uint64_t> units_;  // offsets of unit headers
  std::unordered_set<uint64_t> listed_;
  bool complete_ = false;
};

}  // namespace prof::symbols
