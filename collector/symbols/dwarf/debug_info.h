#pragma once

#include <memory>
#include <string>
#include <unordered_set>
#include <vector>

#include "collector/symbols/dwarf/function_names.h"
#include "collector/symbols/dwarf/scope_index.h"
#include "collector/symbols/dwarf/source_files.h"
#include "collector/symbols/dwarf/split_units.h"
#include "collector/symbols/dwarf/unit_index.h"
#include "collector/symbols/names.h"

namespace prof::symbols {

struct DwarfFrames {
  // Empty if no unit covers the address. A function's name is empty where DWARF gives none. An inlined
  // function has a start only if it is better named by the symbol there, that of a copy out of line.
  SymbolizedFrames frames;
  const DwarfName* physical = nullptr;
};

// Answers from a module's DWARF. Only the units that are asked about are read.
class DebugInfo {
 public:
  // `supplement` is the dwz file, or null. The files and `warnings` must outlive the object.
  DebugInfo(const elf::ElfFile& file, SplitSearch search, const elf::ElfFile* supplement,
            std::vector<std::string>& warnings);

  bool usable() const { return file_.handle() != nullptr; }
  // Whether a compressed section has turned out to be corrupt.
  bool damaged() const { return file_.damaged() || (supplement_ && supplement_->damaged()); }
  // Whether a file that the object opened itself was written to since.
  bool changed() const { return split_units_.changed(); }
  // For another object to use the same packages, which may have been deleted by then.
  const SplitSearch& split_search() const { return split_units_.search(); }
  // Whether at most half of the units that were read have been asked about since the last call.
  bool is_mostly_unused();

  DwarfFrames frames_at(uint64_t address);

  // The rest tells folded functions apart.

  // The compiled functions that claim the address, of the first so many units that do. The first is the
  // physical one of frames_at. Assembly is left out: an assembler describes each alias as a function.
  std::vector<const DwarfName*> functions_at(uint64_t address, size_t most_units);
  bool is_assembly_at(uint64_t address);
  // Whether the unit of the address has a definition with that DwarfName::symbol, with or without code.
  bool unit_defines(uint64_t address, std::string_view symbol);
  // The same for all units. True too if they are too large to be searched.
  bool may_define(std::string_view symbol);
  // What the call that returns to the address calls; null if unknown.
  const DwarfName* callee_before(uint64_t return_address);

 private:
  using Symbols = std::unordered_set<std::string_view>;
  struct Unit {
    ScopeIndex scopes;
    std::optional<std::unordered_map<const void*, uint64_t>> copies;  // starts, by declaration
    std::optional<Symbols> definitions;
    bool used = true;
  };

  Unit& unit_of(Dwarf_Die root);
  uint64_t start_of_copy(Unit& unit, const DwarfName& name);
  size_t add_definitions(const Unit& unit, Symbols& symbols);

  std::unique_ptr<elf::DwarfFile> supplement_;
  elf::DwarfFile file_;
  SplitUnits split_units_;
  UnitIndex index_{file_};
  EntryTree tree_{file_};
  SourceFiles sources_{file_, supplement_.get()};
  FunctionNames names_{tree_, sources_};
  std::unordered_map<Dwarf_CU*, Unit> units_;
  std::optional<Symbols> all_definitions_;
  bool has_all_definitions_ = true;
};

}  // namespace prof::symbols
