#include "collector/symbols/folds.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace prof::symbols {
namespace {

// Thousands of empty functions may share one instruction. Calls to the others keep the marked name.
constexpr size_t kMaxFoldedFunctions = 256;
constexpr size_t kMaxNamesInMark = 3;
// Each unit with a copy of an inline function claims its address, so not all can be read.
constexpr size_t kMaxClaimingUnits = 4;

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

}  // namespace

Folder folder_of(const elf::ElfFile& file) {
  if (file.section(".note.gnu.gold-version") != nullptr) return Folder::gold;
  const std::string_view comment = file.contents(file.section(".comment"));
  const auto mentions = [&](std::string_view text) { return comment.find(text) != std::string_view::npos; };
  return mentions("LLD") || mentions("mold ") ? Folder::linker : Folder::compiler;
}

// A mangled name belongs to a function of the source. For any other, DWARF tells whether it has a definition
// of its own. Without DWARF only custom does: an alias is weak or starts with an underscore.
std::vector<CodeSymbol> FoldFinder::own_functions_among(std::vector<CodeSymbol> aliases) {
  if (aliases.size() < 2 || are_spellings_of_one_name(aliases)) return {};
  const uint64_t start = aliases.front().start;
  if (debug_info_ != nullptr && debug_info_->is_assembly_at(start)) return {};
  const bool has_dwarf = debug_info_ != nullptr && !debug_info_->functions_at(start, 1).empty();
  // gcc keeps the addresses of exported functions distinct.
  const bool may_be_folded =
      folder_ != Folder::compiler || std::ranges::any_of(aliases, [](const auto& alias) {
        return alias.unit != 0 || is_mangled(alias.name);
      });
  std::erase_if(aliases, [&](const CodeSymbol& alias) {
    if (is_mangled(alias.name)) return false;
    if (!has_dwarf) return !may_be_folded || alias.is_weak || alias.name.starts_with('_');
    const std::string_view symbol = without_nested_number(without_clone_suffix(alias.name));
    return !debug_info_->unit_defines(start, symbol) &&
           (folder_ == Folder::compiler || alias.is_weak || !debug_info_->may_define(symbol));
  });
  return aliases;
}

void FoldFinder::add_unlisted(std::vector<FoldedFunction>& functions, uint64_t start) {
  std::vector<FoldedFunction> unlisted;
  size_t listed = 0;
  for (const DwarfName* name : debug_info_->functions_at(start, kMaxClaimingUnits)) {
    if (find_folded(functions, *name) != nullptr) {
      ++listed;
    } else if (!name->function.name.empty() && find_folded(unlisted, *name) == nullptr) {
      unlisted.push_back({std::string(name->symbol), name->function.name, name->function.signature});
    }
  }
  // DWARF may only spell the symbol's function differently. Then its names replace the symbol's.
  if (listed == 0 && unlisted.size() <= functions.size()) return;
  if (listed == 0) functions.clear();
  functions.insert(functions.end(), unlisted.begin(), unlisted.end());
}

std::vector<FoldedFunction> FoldFinder::functions_of(const CodeSymbol& symbol) {
  std::vector<CodeSymbol> own = own_functions_among(symbols_->aliases_of(symbol));
  const bool may_lack_symbols = folder_ == Folder::gold && debug_info_ != nullptr;
  if (own.size() < 2 && !may_lack_symbols) return {};
  if (own.empty()) own.push_back(symbol);
  own.resize(std::min(own.size(), kMaxFoldedFunctions));

  std::vector<FoldedFunction> functions;
  for (const CodeSymbol& each : own) {
    const std::string_view stem = without_clone_suffix(each.name);
    const Function function = names_->function_of(stem, symbols_->source_of(each));
    functions.push_back({std::string(stem), function.name, function.signature,
                         symbols_->unit_name(each, function, Language::c_family)});
  }
  if (may_lack_symbols) add_unlisted(functions, symbol.start);
  // The two symbols of a C++ constructor have one signature.
  const auto is_another = [&](const auto& other) {
    return longest_name(other) != longest_name(functions[0]);
  };
  if (std::ranges::none_of(functions, is_another)) functions.clear();
  return functions;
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
