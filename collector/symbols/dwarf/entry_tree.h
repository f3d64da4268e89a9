#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "collector/elf/dwarf_file.h"

namespace prof::symbols {

// The links between debug information entries.
class EntryTree {
 public:
  explicit EntryTree(elf::DwarfFile& file) : file_(&file) {}

  // The entry that one of its attributes refers to.
  std::optional<Dwarf_Die> follow(Dwarf_Die entry, unsigned attribute);
  std::optional<Dwarf_Die> origin_of(Dwarf_Die entry);
  // The entry, then those that it is an instance or the definition of. The last is the declaration.
  std::vector<Dwarf_Die> chain_of(Dwarf_Die entry);

  const std::vector<Dwarf_Die>& children_of(Dwarf_Die scope);
  // The entries around it, from the unit's root inwards, less lexical blocks. Empty if it is damaged.
  std::vector<Dwarf_Die> scopes_of(Dwarf_Die entry);

 private:
  elf::DwarfFile* file_;
  std::unordered_map<const void*, std::vector<Dwarf_Die>> children_;  // by entry
};

}  // namespace prof::symbols
