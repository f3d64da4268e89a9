#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "collector/symbols/dwarf/function_names.h"
#include "collector/symbols/dwarf/scope_index.h"
#include "collector/symbols/dwarf/source_files.h"
#include "collector/symbols/dwarf/unit_index.h"
#include "collector/symbols/names.h"

namespace prof::symbols {

// Answers from a module's DWARF. Only the units that are asked about are read.
class DebugInfo {
 public:
  // `directory` is where `file` lies, and `supplement` is the dwz file, or null. The files and `warnings`
  // must outlive the object.
  DebugInfo(const elf::ElfFile& file, std::filesystem::path directory, const elf::ElfFile* supplement,
            std::vector<std::string>& warnings);

  bool usable() const { return file_.handle() != nullptr; }
  // Whether a compressed section has turned out to be corrupt.
  bool damaged() const { return file_.damaged() || (supplement_ && supplement_->damaged()); }

  // Empty if no unit covers the address. A function's name is empty where DWARF gives none.
  SymbolizedFrames frames_at(uint64_t address);

 private:
  ScopeIndex& scopes_of(Dwarf_Die unit);
  std::optional<Dwarf_Die> split_root_of(Dwarf_Die skeleton);

  std::unique_ptr<elf::DwarfFile> supplement_;
  elf::DwarfFile file_;
  std::filesystem::path directory_;
  std::vector<std::string>* warnings_;
  UnitIndex units_{file_};
  SourceFiles sources_{file_, supplement_.get()};
  FunctionNames names_{file_, sources_};
  std::unordered_map<Dwarf_CU*, ScopeIndex> scopes_;
};

}  // namespace prof::symbols
