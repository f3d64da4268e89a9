#pragma once

#include <string_view>
#include <unordered_map>

#include "collector/symbols/dwarf/entry_tree.h"
#include "collector/symbols/dwarf/lambda_numbers.h"
#include "collector/symbols/dwarf/source_files.h"
#include "collector/symbols/names.h"

namespace prof::symbols {

// A function has one name whether it is inlined or not, so either DWARF's or its symbol's must give way.
enum class NameRank : uint8_t {
  equal,   // they agree, unless the symbol is an alias
  better,  // DWARF tells more, such as the host of a contained procedure
  worse,   // the name was put together from scopes, and the symbol may spell it differently
};

struct DwarfName {
  Function function;        // its name is empty if the debug information has none
  std::string_view symbol;  // the linkage name, or else the bare one
  NameRank rank = NameRank::equal;
  const void* declaration = nullptr;  // the same for all instances of the function in a unit
};

// Finds the name and declaration of the function that an entry is an instance of.
class FunctionNames {
 public:
  FunctionNames(EntryTree& tree, SourceFiles& sources) : tree_(&tree), sources_(&sources) {}

  const DwarfName& of(Dwarf_Die entry) { return name_within(entry, 0); }
  // DwarfName::symbol, for less work.
  std::string_view symbol_of(Dwarf_Die entry);

 private:
  struct Declared;

  Declared read_declaration(const std::vector<Dwarf_Die>& chain);
  const DwarfName& name_within(Dwarf_Die entry, int nesting);
  void name_by_language(DwarfName& name, const Declared& declared, int nesting);
  void name_by_scopes(DwarfName& name, const Declared& declared, std::string_view separator, int nesting);
  void number_rust_closures(DwarfName& name, const Declared& declared);

  EntryTree* tree_;
  SourceFiles* sources_;
  LambdaNumbers lambdas_{*tree_};
  std::unordered_map<const void*, DwarfName> names_;  // by entry
};

}  // namespace prof::symbols
