#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "collector/symbols/elf/elf_file.h"
#include "collector/symbols/range_index.h"

namespace prof {

struct CodeSymbol {
  uint64_t start = 0;
  std::string_view name;  // without its version
};

// The code symbols of one module, from any number of tables. It keeps no reference to their files.
class SymbolTable {
 public:
  // Adds the file's table of that type, SHT_SYMTAB or SHT_DYNSYM. Returns whether it had code symbols.
  bool add(const ElfFile& file, uint32_t type);
  void seal();

  // The symbol whose extent holds the address; of several aliases, the one that people know.
  std::optional<CodeSymbol> covering(uint64_t address) const;
  // The symbol of unknown size that the address follows in its section, with no other symbol between.
  std::optional<CodeSymbol> preceding_label(uint64_t address) const;
  // The best alias of the function of that name.
  std::string_view best_alias_of(std::string_view name);

 private:
  struct Entry {
    uint32_t name = 0;  // an offset in names_
    uint8_t binding = STB_LOCAL;
  };

  std::string_view versioned_name(Entry entry) const { return &names_[entry.name]; }
  std::optional<CodeSymbol> best_covering(const RangeIndex<Entry>& index, uint64_t address) const;

  std::string names_;
  RangeIndex<Entry> sized_;
  RangeIndex<Entry> labels_;  // each runs to the end of its section
  std::unordered_map<std::string, std::string_view> aliases_;
};

}  // namespace prof
