#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collector/elf/elf_file.h"
#include "collector/elf/range_index.h"
#include "collector/symbols/demangle.h"

namespace prof::symbols {

struct CodeSymbol {
  uint64_t start = 0;
  uint64_t size = 0;      // of a label: up to the end of its section
  std::string_view name;  // without its version
  uint32_t unit = 0;      // numbers the source file of a static function; 0 for any other
  bool is_weak = false;
  bool is_alone = false;  // true if covering() found no other symbol with its start
};

// The code symbols of one module, from any number of tables. It keeps no reference to their files.
class SymbolTable {
 public:
  // Adds the file's table of that type, SHT_SYMTAB or SHT_DYNSYM. Returns whether it had code symbols.
  bool add(const elf::ElfFile& file, uint32_t type);
  void seal();

  // The symbol whose extent holds the address; of several aliases, the one that people know.
  std::optional<CodeSymbol> covering(uint64_t address) const;
  // The symbol of unknown size that the address follows in its section, with no other symbol between.
  std::optional<CodeSymbol> preceding_label(uint64_t address) const;
  // All the symbols of a function that have the extent of this one, in the order of their names.
  std::vector<CodeSymbol> aliases_of(const CodeSymbol& symbol) const;
  std::vector<CodeSymbol> no_larger_than(uint64_t size) const;
  // The function that a compiler's clone was made from. If only its clones exist, the same one of them for
  // all. A symbol that is no clone is its own original.
  CodeSymbol original_of(const CodeSymbol& symbol, Language language);
  // That function, then all its clones and parts, such as "f.cold".
  std::vector<CodeSymbol> family_of(const CodeSymbol& symbol, Language language);
  // For Function::unit: the source file of a static function, or the suffix that made its name unique.
  std::string unit_name(const CodeSymbol& symbol, const Function& demangled, Language language) const;

  // The name of a static function's source file; empty for any other.
  std::string_view source_of(const CodeSymbol& symbol) const;
  std::vector<std::string_view> source_files() const;
  // The string tables, so also the names of data and of undefined symbols, each followed by a NUL.
  std::string_view all_names() const { return names_; }

 private:
  struct Entry {
    uint32_t name = 0;  // an offset in names_
    uint32_t unit : 27 = 0;
    uint32_t is_resolver : 1 = 0;
    uint32_t binding : 4 = STB_LOCAL;
  };
  using Index = elf::RangeIndex<Entry>;

  std::string_view versioned_name(Entry entry) const { return &names_[entry.name]; }
  CodeSymbol symbol_of(const Index::Range& range) const;
  void hash_stems();
  std::optional<CodeSymbol> best_covering(const Index& index, uint64_t address) const;

  std::string names_;
  Index sized_;
  Index labels_;                            // each runs to the end of its section
  std::vector<uint32_t> unit_names_ = {0};  // offsets in names_
  std::vector<size_t> stem_hashes_;         // for each of sized_; made when the first clone is met
};

}  // namespace prof::symbols
