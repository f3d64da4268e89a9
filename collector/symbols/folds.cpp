#include "collector/symbols/folds.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "collector/elf/direct_call.h"

namespace prof::symbols {
namespace {

// Thousands of empty functions may share one instruction. Calls to the others keep the marked name.
constexpr size_t kMaxFoldedFunctions = 256;
constexpr size_t kMaxNamesInMark = 3;

// How many units to read. Each that has a copy of an inline function claims its address.
size_t claiming_units(const CodeSymbol& symbol) { return symbol.is_weak ? 1 : 8; }

const std::string& longest_name(const FoldedFunction& function) {
  return function.signature.empty() ? function.name : function.signature;
}

// Such as __GI___libc_malloc for malloc.
bool is_internal_name(std::string_view name, std::string_view other) {
  other.remove_prefix(std::min(other.find_first_not_of('_'), other.size()));
  return name.starts_with('_') && name.ends_with(other) && !is_mangled(name);
}

bool are_spellings_of_one_name(const std::vector<CodeSymbol>& aliases) {
  const auto stem = [](const CodeSymbol& alias) { return without_clone_suffix(alias.name); };
  const std::string_view shortest =
      stem(std::ranges::min(aliases, {}, [&](const CodeSymbol& alias) { return stem(alias).size(); }));
  return std::ranges::all_of(aliases, [&](const CodeSymbol& alias) {
    return stem(alias) == shortest || is_internal_name(stem(alias), shortest);
  });
}

std::string marked_list(const std::set<std::string_view>& names) {
  if (names.size() == 1) return std::string(*names.begin());
  const std::vector listed(names.begin(), std::next(names.begin(), std::min(names.size(), kMaxNamesInMark)));
  return fmt::format("{}{} [folded]", fmt::join(listed, " or "),
                     listed.size() < names.size() ? " or others" : "");
}

// Adds the functions that only DWARF places at the address.
void add_unlisted(std::vector<FoldedFunction>& functions, const CodeSymbol& symbol, DebugInfo& debug_info) {
  std::vector<FoldedFunction> unlisted;
  size_t listed = 0;
  for (const DwarfName* name : debug_info.functions_at(symbol.start, claiming_units(symbol))) {
    if (find_folded(functions, *name) != nullptr) {
      ++listed;
    } else if (!name->function.name.empty() && find_folded(unlisted, *name) == nullptr) {
      unlisted.push_back({std::string(name->symbol), name->function.name, name->function.signature});
    }
  }
  // DWARF may only spell the symbol's function differently. If it has more, its names replace the symbols'.
  if (listed == 0 && unlisted.size() <= functions.size()) return;
  if (listed == 0) functions.clear();
  functions.insert(functions.end(), unlisted.begin(), unlisted.end());
}

}  // namespace

void FoldFinder::note_linker_of(const elf::ElfFile& file) {
  const std::string_view comment = file.contents(file.section(".comment"));
  const auto mentions = [&](std::string_view text) { return comment.find(text) != std::string_view::npos; };
  if (mentions("LLD") || mentions("mold ")) linker_ = Linker::folding;
  if (file.section(".note.gnu.gold-version") != nullptr) linker_ = Linker::gold;
}

// A mangled name belongs to a function of the source. For any other, DWARF tells whether it has a definition
// of its own. Without DWARF only custom does: an alias is weak or starts with an underscore.
std::vector<CodeSymbol> FoldFinder::own_functions_among(std::vector<CodeSymbol> aliases,
                                                        DebugInfo* debug_info) const {
  if (aliases.size() < 2 || are_spellings_of_one_name(aliases)) return {};
  const uint64_t start = aliases.front().start;
  if (debug_info != nullptr && debug_info->is_assembly_at(start)) return {};
  const bool has_dwarf = debug_info != nullptr && !debug_info->functions_at(start, 1).empty();
  // gcc keeps the addresses of exported functions distinct.
  const bool may_be_folded = linker_may_fold() || std::ranges::any_of(aliases, [](const auto& alias) {
                               return alias.unit != 0 || is_mangled(alias.name);
                             });
  std::erase_if(aliases, [&](const CodeSymbol& alias) {
    if (is_mangled(alias.name)) return false;
    if (!has_dwarf) return !may_be_folded || alias.is_weak || alias.name.starts_with('_');
    const std::string_view symbol = without_nested_number(without_clone_suffix(alias.name));
    return !debug_info->unit_defines(start, symbol) &&
           (!linker_may_fold() || alias.is_weak || !debug_info->may_define(symbol));
  });
  return aliases;
}

const FoldFinder::BareJumps& FoldFinder::bare_jumps(const elf::ElfFile& file) {
  if (bare_jumps_) return *bare_jumps_;
  BareJumps& jumps = bare_jumps_.emplace();
  for (const CodeSymbol& symbol : symbols_->no_larger_than(elf::kMaxBareJumpSize)) {
    if (const auto target = elf::bare_jump_target(file, {{symbol.start}, {symbol.start + symbol.size}})) {
      jumps.targets.emplace(symbol.start, *target);
      jumps.by_target.emplace(*target, symbol);
    }
  }
  return jumps;
}

uint64_t FoldFinder::past_bare_jump(uint64_t address, const elf::ElfFile& file) {
  const auto& targets = bare_jumps(file).targets;
  const auto found = targets.find(address);
  return found != targets.end() ? found->second : address;
}

// Where gcc must keep a folded function's address distinct, it leaves a jump to the other. Unlike a tail call
// in the source, that jump is no code of the function according to DWARF.
std::vector<CodeSymbol> FoldFinder::stand_ins_for(uint64_t start, const elf::ElfFile& file,
                                                  DebugInfo& debug_info) {
  std::vector<CodeSymbol> stand_ins;
  for (auto [each, end] = bare_jumps(file).by_target.equal_range(start); each != end; ++each) {
    const CodeSymbol& jump = each->second;
    if (debug_info.unit_defines(start, without_clone_suffix(jump.name)) &&
        !debug_info.is_assembly_at(start) && debug_info.functions_at(jump.start, 1).empty()) {
      stand_ins.push_back(jump);
      with_stand_ins_.insert(start);
    }
  }
  std::ranges::sort(stand_ins, {}, &CodeSymbol::name);
  return stand_ins;
}

std::vector<FoldedFunction> FoldFinder::find(const CodeSymbol& symbol, const elf::ElfFile* file,
                                             DebugInfo* debug_info) {
  std::vector<CodeSymbol> own;
  if (!symbol.is_alone) own = own_functions_among(symbols_->aliases_of(symbol), debug_info);
  if (own.empty()) own.push_back(symbol);
  if (file != nullptr && debug_info != nullptr)
    std::ranges::copy(stand_ins_for(symbol.start, *file, *debug_info), std::back_inserter(own));
  const bool may_lack_symbols = linker_ == Linker::gold && debug_info != nullptr &&
                                debug_info->functions_at(symbol.start, claiming_units(symbol)).size() > 1;
  if (own.size() < 2 && !may_lack_symbols) return {};
  own.resize(std::min(own.size(), kMaxFoldedFunctions));

  std::vector<FoldedFunction> functions;
  for (const CodeSymbol& each : own) {
    const std::string_view stem = without_clone_suffix(each.name);
    const Function function = names_->function_of(stem, symbols_->source_of(each));
    functions.push_back({std::string(stem), function.name, function.signature,
                         symbols_->unit_name(each, function, Language::c_family)});
  }
  if (may_lack_symbols) add_unlisted(functions, symbol, *debug_info);
  // The two symbols of a C++ constructor have one signature.
  const auto is_another = [&](const auto& other) {
    return longest_name(other) != longest_name(functions[0]);
  };
  if (std::ranges::none_of(functions, is_another)) functions.clear();
  return functions;
}

const std::vector<FoldedFunction>& FoldFinder::functions_of(const CodeSymbol& symbol,
                                                            const elf::ElfFile* file, DebugInfo* debug_info) {
  const auto known = found_.find(symbol.start);
  if (known != found_.end()) return known->second;
  return found_.emplace(symbol.start, find(symbol, file, debug_info)).first->second;
}

const FoldedFunction* find_folded(const std::vector<FoldedFunction>& functions, const DwarfName& name) {
  const FoldedFunction* found = nullptr;
  for (const FoldedFunction& function : functions) {
    if (function.symbol == name.symbol && function.name == name.function.name) return &function;
  }
  // gcc has no linkage name for a static function, and one of its own for a constructor.
  for (const FoldedFunction& function : functions) {
    const bool matches = is_mangled(name.symbol) && !name.function.signature.empty()
                             ? function.signature == name.function.signature
                             : function.name == name.function.name;
    if (!matches && function.symbol != name.symbol) continue;
    if (found != nullptr && longest_name(*found) != longest_name(function)) return nullptr;
    found = &function;
  }
  return found;
}

void mark_as_folded(Function& function, std::vector<FoldedFunction> functions) {
  std::set<std::string_view> names;
  std::set<std::string_view> signatures;
  for (const FoldedFunction& each : functions) {
    names.insert(each.name);
    signatures.insert(longest_name(each));
  }
  function.name = marked_list(names);
  function.signature = names == signatures ? "" : marked_list(signatures);
  function.unit.clear();
  function.folded = std::move(functions);
}

}  // namespace prof::symbols
