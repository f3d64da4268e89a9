#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "collector/elf/dwarf_file.h"
#include "collector/symbols/names.h"

namespace prof::symbols {

// Source paths and line tables.
class SourceFiles {
 public:
  // `supplement` is the dwz file, or null.
  SourceFiles(elf::DwarfFile& file, elf::DwarfFile* supplement) : file_(&file), supplement_(supplement) {}

  // A split unit has its line table in its skeleton.
  void add_split_unit(Dwarf_Die split_root, Dwarf_Die skeleton) { skeletons_[split_root.cu] = skeleton; }

  // Sets its file and line, if the line table has the address.
  void set_position(SymbolizedFrame& frame, Dwarf_Die unit_root, uint64_t address);
  // The path that the entry's DW_AT_decl_file or DW_AT_call_file stands for; empty if unknown.
  std::string path_in(Dwarf_Die entry, unsigned attribute_name);

 private:
  std::optional<Dwarf_Die> line_table_owner(Dwarf_Die entry);
  std::string full_path(Dwarf_Die unit_root, const char* listed);

  elf::DwarfFile* file_;
  elf::DwarfFile* supplement_;
  std::unordered_map<Dwarf_CU*, Dwarf_Die> skeletons_;
  std::unordered_map<const char*, std::string> paths_;  // by libdw's string
};

}  // namespace prof::symbols
