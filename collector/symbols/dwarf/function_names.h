#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "collector/elf/dwarf_file.h"
#include "collector/symbols/dwarf/source_files.h"
#include "collector/symbols/names.h"

namespace prof::symbols {

// Finds the name and declaration of the function that an entry is an instance of.
class FunctionNames {
 public:
  FunctionNames(elf::DwarfFile& file, SourceFiles& sources) : file_(&file), sources_(&sources) {}

  // The name is empty if the debug information has none.
  const Function& of(Dwarf_Die entry) { return name_within(entry, 0); }

 private:
  const Function& name_within(Dwarf_Die entry, int nesting);
  std::optional<Dwarf_Die> origin_of(Dwarf_Die entry);
  std::string qualifier_of(Dwarf_Die declaration, int nesting);
  const std::vector<Dwarf_Die>& children_of(Dwarf_Die scope);

  elf::DwarfFile* file_;
  SourceFiles* sources_;
  std::unordered_map<const void*, Function> names_;                   // by entry
  std::unordered_map<const void*, std::vector<Dwarf_Die>> children_;  // by entry
};

}  // namespace prof::symbols
