#include "collector/symbols/dwarf/debug_info.h"

#include <dwarf.h>

#include "collector/symbols/dwarf/entries.h"

namespace prof::symbols {
namespace {

// Read in about a third of a second.
constexpr size_t kMaxEntriesSearched = 1'000'000;

std::vector<std::string> sections_for_symbols() {
  return {"info", "abbrev",      "aranges", "line",   "line_str",
          "str",  "str_offsets", "addr",    "ranges", "rnglists"};
}

// Compilers list a function's entry first, before any cold part.
void set_extent(Function& function, Dwarf_Die entry) {
  visit_code_ranges(entry, [&](uint64_t start, uint64_t end) {
    if (function.start != 0) return;
    function.start = start;
    function.size = end - start;
  });
}

bool is_assembly(Dwarf_Die unit_root) {
  return number_attribute(unit_root, DW_AT_language) == DW_LANG_Mips_Assembler;
}

}  // namespace

DebugInfo::DebugInfo(const elf::ElfFile& file, SplitSearch search, const elf::ElfFile* supplement,
                     std::vector<std::string>& warnings)
    : supplement_(supplement != nullptr
                      ? std::make_unique<elf::DwarfFile>(*supplement, sections_for_symbols())
                      : nullptr),
      file_(file, sections_for_symbols()),
      split_units_(file_, std::move(search), warnings) {
  if (!usable() || !supplement_ || supplement_->handle() == nullptr) return;
  supplement_->need_all_units();
  dwarf_setalt(file_.handle(), supplement_->handle());
}

DwarfFrames DebugInfo::frames_at(uint64_t address) {
  const auto root = index_.find(address);
  if (!root) return {};
  DwarfFrames found;
  SymbolizedFrames& frames = found.frames;
  Unit& unit = unit_of(*root);
  for (const Dwarf_Die& scope : unit.scopes.find(address)) {
    // An inlined call records where its caller was.
    if (!frames.empty()) {
      frames.back().file = sources_.path_in(scope, DW_AT_call_file);
      frames.back().line = static_cast<uint32_t>(number_attribute(scope, DW_AT_call_line));
    }
    const DwarfName& name = names_.of(scope);
    frames.push_back({name.function});
    if (frames.size() == 1) {
      found.physical = &name;
      set_extent(frames.front().function, scope);
    } else if (name.rank == NameRank::worse) {
      frames.back().function.start = start_of_copy(unit, name);
    }
  }
  if (frames.empty()) frames.emplace_back();
  // libdw mixes the rows of dropped code with the true ones, and cannot say which are which.
  if (!unit.scopes.is_within_discarded_code(address)) sources_.set_position(frames.back(), *root, address);
  return found;
}

DebugInfo::Unit& DebugInfo::unit_of(Dwarf_Die root) {
  const auto found = units_.find(root.cu);
  if (found != units_.end()) {
    found->second.used = true;
    return found->second;
  }
  const auto split_root = split_units_.root_for(root);
  if (split_root) sources_.add_split_unit(*split_root, root);
  return units_.try_emplace(root.cu, Unit{ScopeIndex(split_root.value_or(root))}).first->second;
}

bool DebugInfo::is_mostly_unused() {
  size_t used = 0;
  for (auto& [handle, unit] : units_) used += std::exchange(unit.used, false) ? 1 : 0;
  return 2 * used <= units_.size();
}

uint64_t DebugInfo::start_of_copy(Unit& unit, const DwarfName& name) {
  if (!unit.copies) {
    unit.copies.emplace();
    for (const auto& range : unit.scopes.functions().ranges())
      unit.copies->emplace(tree_.chain_of(range.value).back().addr, range.start);
  }
  const auto copy = unit.copies->find(name.declaration);
  return copy != unit.copies->end() ? copy->second : 0;
}

std::vector<const DwarfName*> DebugInfo::functions_at(uint64_t address, size_t most_units) {
  std::vector<const DwarfName*> functions;
  for (const Dwarf_Die& root : index_.find_several(address, most_units)) {
    ScopeIndex& scopes = unit_of(root).scopes;
    if (is_assembly(root) || scopes.find(address).empty()) continue;
    scopes.functions().visit_covering(address, [&](const auto& range) {
      functions.push_back(&names_.of(range.value));
      return true;
    });
  }
  return functions;
}

bool DebugInfo::is_assembly_at(uint64_t address) {
  const auto root = index_.find(address);
  return root && is_assembly(*root);
}

// Returns how many entries it read.
size_t DebugInfo::add_definitions(const Unit& unit, Symbols& symbols) {
  size_t entries = 0;
  walk_entries(unit.scopes.root(), [&](Dwarf_Die entry, size_t /*depth*/) {
    ++entries;
    const int tag = dwarf_tag(&entry);
    // After link-time optimisation, only the declaration that a call site's entry refers to says that it is
    // one.
    if (tag == DW_TAG_subprogram && dwarf_hasattr(&entry, DW_AT_declaration) == 0) {
      Dwarf_Die origin = tree_.follow(entry, DW_AT_abstract_origin).value_or(entry);
      if (dwarf_hasattr(&origin, DW_AT_declaration) == 0) symbols.insert(names_.symbol_of(entry));
    }
    return tag == DW_TAG_namespace || tag == DW_TAG_module;
  });
  return entries;
}

bool DebugInfo::unit_defines(uint64_t address, std::string_view symbol) {
  const auto root = index_.find(address);
  if (!root) return false;
  Unit& unit = unit_of(*root);
  if (!unit.definitions) add_definitions(unit, unit.definitions.emplace());
  return unit.definitions->contains(symbol);
}

bool DebugInfo::may_define(std::string_view symbol) {
  if (!all_definitions_) {
    all_definitions_.emplace();
    size_t entries = 0;
    for (const Dwarf_Die& root : index_.all()) {
      has_all_definitions_ = entries < kMaxEntriesSearched;
      if (!has_all_definitions_) break;
      if (!is_assembly(root)) entries += add_definitions(unit_of(root), *all_definitions_);
    }
  }
  return !has_all_definitions_ || all_definitions_->contains(symbol);
}

const DwarfName* DebugInfo::callee_before(uint64_t return_address) {
  const auto root = index_.find(return_address - 1);
  const auto site = root ? unit_of(*root).scopes.find_call(return_address) : std::nullopt;
  if (!site) return nullptr;
  auto callee = tree_.follow(*site, DW_AT_call_origin);
  if (!callee) callee = tree_.follow(*site, DW_AT_abstract_origin);
  return callee ? &names_.of(*callee) : nullptr;
}

}  // namespace prof::symbols
