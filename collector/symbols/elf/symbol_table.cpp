#include "collector/symbols/elf/symbol_table.h"

#include <tuple>

#include "collector/symbols/byte_cursor.h"

namespace prof {
namespace {

std::string_view without_version(std::string_view name) { return name.substr(0, name.find('@')); }

// Lower is better. Each rule settles a case in glibc.
auto alias_rank(std::string_view versioned, uint8_t binding) {
  const std::string_view name = without_version(versioned);
  const bool obsolete = name != versioned && versioned.find("@@") == std::string_view::npos;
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

}  // namespace

bool SymbolTable::add(const ElfFile& file, uint32_t type) {
  const auto& sections = file.sections();
  const auto table = std::find_if(sections.begin(), sections.end(),
                                  [&](const ElfSection& section) { return section.header.sh_type == type; });
  if (table == sections.end()) return false;
  const std::string_view names = file.linked_bytes(*table);
  const size_t base = names_.size();
  if (base + names.size() >= UINT32_MAX) return false;
  names_.reserve(base + names.size() + 1);
  names_.append(names).push_back('\0');

  bool found = false;
  for (ByteCursor cursor(table->bytes); cursor.rest().size() >= sizeof(Elf64_Sym);) {
    const auto symbol = cursor.read<Elf64_Sym>();
    if (symbol.st_shndx >= sections.size() || !is_code_symbol(symbol, names)) continue;
    const ElfSection& home = sections[symbol.st_shndx];
    if (!home.is_code() || !home.holds(symbol.st_value)) continue;
    const Entry entry{static_cast<uint32_t>(base + symbol.st_name),
                      static_cast<uint8_t>(ELF64_ST_BIND(symbol.st_info))};
    if (symbol.st_size != 0) {
      sized_.add(symbol.st_value, symbol.st_value + symbol.st_size, entry);
    } else {
      labels_.add(symbol.st_value, home.header.sh_addr + home.header.sh_size, entry);
    }
    found = true;
  }
  return found;
}

void SymbolTable::seal() {
  sized_.seal();
  labels_.seal();
}

std::optional<CodeSymbol> SymbolTable::best_covering(const RangeIndex<Entry>& index, uint64_t address) const {
  const auto rank = [&](Entry entry) { return alias_rank(versioned_name(entry), entry.binding); };
  const RangeIndex<Entry>::Range* best = nullptr;
  index.visit_covering(address, [&](const auto& range) {
    if (best != nullptr && range.start != best->start) return false;
    if (best == nullptr || rank(range.value) < rank(best->value)) best = &range;
    return true;
  });
  if (best == nullptr) return std::nullopt;
  return CodeSymbol{best->start, without_version(versioned_name(best->value))};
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

std::string_view SymbolTable::best_alias_of(std::string_view name) {
  const auto [known, added] = aliases_.try_emplace(std::string(name));
  if (!added) return known->second;
  known->second = known->first;
  for (const auto& range : sized_.ranges()) {
    if (versioned_name(range.value) != name) continue;
    if (const auto symbol = covering(range.start)) known->second = symbol->name;
    break;
  }
  return known->second;
}

}  // namespace prof
