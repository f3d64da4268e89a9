#include "collector/symbols/symbol_table.h"

#include <algorithm>
#include <tuple>

#include "collector/elf/byte_cursor.h"

namespace prof::symbols {
namespace {

std::string_view without_version(std::string_view name) { return name.substr(0, name.find('@')); }

bool is_obsolete(std::string_view versioned) {
  return versioned.find('@') != std::string_view::npos && versioned.find("@@") == std::string_view::npos;
}

// Lower is better. Each rule settles a case in glibc.
auto alias_rank(std::string_view versioned, uint8_t binding) {
  const std::string_view name = without_version(versioned);
  const bool obsolete = is_obsolete(versioned);
  return std::tuple(binding == STB_LOCAL,         // malloc, not __GI___libc_malloc
                    name.find_first_not_of('_'),  // fork, not __fork
                    obsolete,                     // free, not cfree
                    binding == STB_WEAK,          // strchr, not index
                    name.size(),                  // open, not open64
                    name);
}

bool is_code_symbol(const Elf64_Sym& symbol, std::string_view names) {
  if (symbol.st_name >= names.size()) return false;
  const char first = names[symbol.st_name];
  switch (ELF64_ST_TYPE(symbol.st_info)) {
    case STT_FUNC:
    case STT_GNU_IFUNC:
      return first != '\0';
    case STT_NOTYPE:  // assembly, but not the assembler's own marks, such as .L1 and $x
      return first != '\0' && first != '.' && first != '$';
    default:
      return false;
  }
}

// Local symbols follow an STT_FILE symbol for their source file. After one of these names come functions that
// the linker made local, or that link-time optimisation has already given unique names.
bool is_source_file(std::string_view name) {
  return !name.starts_with('\0') && !name.starts_with("<artificial>");
}

// Any other C++ function is the same one in every source file that has a clone of it.
bool may_be_static(std::string_view symbol) {
  if (!is_mangled(symbol) || symbol.find("_GLOBAL__N") != std::string_view::npos) return true;
  // "static" is mangled as an L before the length of the name.
  const auto is_mark = [](char first, char second) { return first == 'L' && second > '0' && second <= '9'; };
  return std::ranges::adjacent_find(symbol, is_mark) != symbol.end();
}

// The same for a function and its clones.
size_t stem_hash(std::string_view name) {
  return std::hash<std::string_view>()(name.substr(0, name.find('.')));
}

}  // namespace

bool SymbolTable::add(const elf::ElfFile& file, uint32_t type) {
  const auto& sections = file.sections();
  const auto table = std::ranges::find_if(
      sections, [&](const elf::ElfSection& section) { return section.header.sh_type == type; });
  if (table == sections.end()) return false;
  const std::string_view names = file.contents(file.linked_section(&*table));
  const size_t base = names_.size();
  if (base + names.size() >= UINT32_MAX) return false;
  names_.reserve(base + names.size() + 1);
  names_.append(names).push_back('\0');

  bool found = false;
  uint32_t unit = 0;
  for (elf::ByteCursor cursor(file.contents(&*table)); cursor.rest().size() >= sizeof(Elf64_Sym);) {
    const auto symbol = cursor.read<Elf64_Sym>();
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FILE) {
      const bool is_source =
          is_source_file(elf::ByteCursor(names, symbol.st_name).rest()) && symbol.st_name < names.size();
      unit = is_source ? static_cast<uint32_t>(unit_names_.size()) : 0;
      if (is_source) unit_names_.push_back(static_cast<uint32_t>(base + symbol.st_name));
    }
    const elf::ElfSection* home = is_code_symbol(symbol, names) ? file.code_section_of(symbol) : nullptr;
    if (home == nullptr) continue;
    const auto binding = static_cast<uint8_t>(ELF64_ST_BIND(symbol.st_info));
    const bool is_static = binding == STB_LOCAL && ELF64_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT;
    const Entry entry{static_cast<uint32_t>(base + symbol.st_name), is_static ? unit : 0,
                      ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC, binding};
    if (symbol.st_size != 0) {
      sized_.add(symbol.st_value, symbol.st_value + symbol.st_size, entry);
    } else {
      labels_.add(symbol.st_value, home->range().end.value, entry);
    }
    found = true;
  }
  return found;
}

void SymbolTable::seal() {
  sized_.seal();
  labels_.seal();
}

CodeSymbol SymbolTable::symbol_of(const Index::Range& range) const {
  return {range.start, range.end - range.start, without_version(versioned_name(range.value)),
          range.value.unit, range.value.binding == STB_WEAK};
}

std::optional<CodeSymbol> SymbolTable::best_covering(const Index& index, uint64_t address) const {
  const auto rank = [&](Entry entry) { return alias_rank(versioned_name(entry), entry.binding); };
  const Index::Range* best = nullptr;
  bool is_alone = true;
  index.visit_covering(address, [&](const auto& range) {
    if (best != nullptr && range.start != best->start) return false;
    // An exported symbol is in both tables.
    const bool is_another = best != nullptr && versioned_name(range.value) != versioned_name(best->value);
    is_alone = is_alone && !is_another;
    if (best == nullptr || (is_another && rank(range.value) < rank(best->value))) best = &range;
    return true;
  });
  if (best == nullptr) return std::nullopt;
  CodeSymbol symbol = symbol_of(*best);
  symbol.is_alone = is_alone;
  return symbol;
}

std::optional<CodeSymbol> SymbolTable::covering(uint64_t address) const {
  return best_covering(sized_, address);
}

std::optional<CodeSymbol> SymbolTable::preceding_label(uint64_t address) const {
  const auto label = best_covering(labels_, address);
  const auto* sized = sized_.preceding(address);
  if (label && sized != nullptr && sized->start >= label->start) return std::nullopt;
  return label;
}

std::vector<CodeSymbol> SymbolTable::aliases_of(const CodeSymbol& symbol) const {
  std::vector<CodeSymbol> aliases;
  sized_.visit_covering(symbol.start, [&](const Index::Range& range) {
    // An indirect function's symbol is the name of what its resolver returns.
    if (range.start == symbol.start && range.end - range.start == symbol.size && !range.value.is_resolver &&
        !is_obsolete(versioned_name(range.value))) {
      aliases.push_back(symbol_of(range));
    }
    return range.start == symbol.start;
  });
  std::ranges::sort(aliases, {}, &CodeSymbol::name);
  const auto have_one_name = [](const CodeSymbol& a, const CodeSymbol& b) { return a.name == b.name; };
  aliases.erase(std::unique(aliases.begin(), aliases.end(), have_one_name), aliases.end());
  return aliases;
}

std::vector<CodeSymbol> SymbolTable::no_larger_than(uint64_t size) const {
  std::vector<CodeSymbol> symbols;
  for (const Index::Range& range : sized_.ranges()) {
    if (range.end - range.start <= size) symbols.push_back(symbol_of(range));
  }
  return symbols;
}

std::string_view SymbolTable::source_of(const CodeSymbol& symbol) const {
  return symbol.unit == 0 ? "" : &names_[unit_names_[symbol.unit]];
}

std::vector<std::string_view> SymbolTable::source_files() const {
  std::vector<std::string_view> files;
  for (size_t unit = 1; unit < unit_names_.size(); ++unit) files.emplace_back(&names_[unit_names_[unit]]);
  return files;
}

std::string SymbolTable::unit_name(const CodeSymbol& symbol, const Function& demangled,
                                   Language language) const {
  // Rust, whose symbols have no signature, scatters the instances of one function over its units.
  if (is_mangled(symbol.name) && demangled.signature.empty()) return "";
  const std::string_view source = clone_source(symbol.name, language);
  const std::string_view name = without_clone_suffix(symbol.name, language);
  if (source.size() > name.size()) return std::string(source.substr(name.size() + 1));
  if (symbol.unit == 0 || !may_be_static(name)) return "";
  // Linkers keep no folders, so files of one name are numbered.
  const std::string_view file = source_of(symbol);
  const auto earlier = std::count_if(unit_names_.begin() + 1, unit_names_.begin() + symbol.unit,
                                     [&](uint32_t other) { return &names_[other] == file; });
  return std::string(file) + (earlier == 0 ? "" : "#" + std::to_string(earlier + 1));
}

void SymbolTable::hash_stems() {
  const std::vector<Index::Range>& ranges = sized_.ranges();
  while (stem_hashes_.size() < ranges.size()) {
    stem_hashes_.push_back(stem_hash(symbol_of(ranges[stem_hashes_.size()]).name));
  }
}

CodeSymbol SymbolTable::original_of(const CodeSymbol& symbol, Language language) {
  const std::string_view source = clone_source(symbol.name, language);
  if (source == symbol.name) return symbol;
  const std::vector<Index::Range>& ranges = sized_.ranges();
  hash_stems();
  const std::string_view name = without_clone_suffix(symbol.name, language);
  // Lower is better.
  const auto rank = [&](const CodeSymbol& other) {
    const std::string_view other_source = clone_source(other.name, language);
    const bool in_other_unit = other.unit != symbol.unit && may_be_static(name);
    const bool is_unrelated =
        (in_other_unit && other.unit != 0) || (other_source != source && source != name);
    return std::tuple(is_unrelated,
                      other_source != other.name,  // it is a clone too
                      other_source != source,      // it got a unique suffix after the clone was made
                      in_other_unit, other.name.size(), other.start);
  };
  CodeSymbol best = symbol;
  const size_t hash = stem_hash(name);
  for (size_t i = 0; i < ranges.size(); ++i) {
    if (stem_hashes_[i] != hash) continue;
    const CodeSymbol other = symbol_of(ranges[i]);
    if (without_clone_suffix(other.name, language) == name && rank(other) < rank(best)) best = other;
  }
  return best;
}

std::vector<CodeSymbol> SymbolTable::family_of(const CodeSymbol& symbol, Language language) {
  std::vector<CodeSymbol> family = {original_of(symbol, language)};
  hash_stems();
  // A clone may be named after any alias.
  for (const CodeSymbol& alias : aliases_of(family.front())) {
    const size_t hash = stem_hash(alias.name);
    for (size_t i = 0; i < stem_hashes_.size(); ++i) {
      if (stem_hashes_[i] != hash) continue;
      const CodeSymbol other = symbol_of(sized_.ranges()[i]);
      if (std::ranges::count(family, other.start, &CodeSymbol::start) == 0 &&
          original_of(other, language).start == family.front().start) {
        family.push_back(other);
      }
    }
  }
  return family;
}

}  // namespace prof::symbols
