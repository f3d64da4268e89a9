#pragma once

#include <vector>

#include "collector/symbols/dwarf/debug_info.h"
#include "collector/symbols/languages/symbol_names.h"
#include "collector/symbols/symbol_table.h"

namespace prof::symbols {

// What may have folded a module's functions. gcc and rustc fold within a unit, whatever the linker.
enum class Folder : uint8_t {
  compiler,
  linker,  // lld or mold, which keep the symbol of each function
  gold,    // it drops that of a static function, but points its DWARF at the code that is left
};

Folder folder_of(const elf::ElfFile& file);

// Tells functions that share their code from aliases, which are several symbols of one function.
class FoldFinder {
 public:
  // `debug_info` may be null.
  FoldFinder(const SymbolTable& symbols, SymbolNames& names, DebugInfo* debug_info, Folder folder)
      : symbols_(&symbols), names_(&names), debug_info_(debug_info), folder_(folder) {}

  // The functions whose code the symbol stands for. Empty unless there are several.
  std::vector<FoldedFunction> functions_of(const CodeSymbol& symbol);

 private:
  std::vector<CodeSymbol> own_functions_among(std::vector<CodeSymbol> aliases);
  void add_unlisted(std::vector<FoldedFunction>& functions, uint64_t start);

  const SymbolTable* symbols_;
  SymbolNames* names_;
  DebugInfo* debug_info_;
  Folder folder_;
};

// Null unless the name is that of exactly one of the functions.
const FoldedFunction* find_folded(const std::vector<FoldedFunction>& functions, const DwarfName& name);

// Names the function after all that it may be: "scale_audio or scale_video [folded]".
void mark_as_folded(Function& function, std::vector<FoldedFunction> functions);

}  // namespace prof::symbols
