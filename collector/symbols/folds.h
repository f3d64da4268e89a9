#pragma once

#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "collector/symbols/dwarf/debug_info.h"
#include "collector/symbols/languages/symbol_names.h"
#include "collector/symbols/symbol_table.h"

namespace prof::symbols {

// Tells functions that share their code from aliases, which are several symbols of one function.
class FoldFinder {
 public:
  // Both must outlive the object.
  FoldFinder(const SymbolTable& symbols, SymbolNames& names) : symbols_(&symbols), names_(&names) {}

  // Call it for the module's file and its debug file.
  void note_linker_of(const elf::ElfFile& file);
  bool linker_may_fold() const { return linker_ != Linker::plain; }

  // The functions whose code the symbol stands for; empty unless there are several. Either pointer may be
  // null.
  const std::vector<FoldedFunction>& functions_of(const CodeSymbol& symbol, const elf::ElfFile* file,
                                                  DebugInfo* debug_info);
  // Whether gcc left a jump to the function in place of one that it folded into it.
  bool has_stand_ins(uint64_t start) const { return with_stand_ins_.contains(start); }
  // Where a call to the address goes on at once, or else the address.
  uint64_t past_bare_jump(uint64_t address, const elf::ElfFile& file);

 private:
  enum class Linker : uint8_t {
    plain,    // gcc and rustc still fold within a unit
    folding,  // lld or mold, which keep the symbol of each function
    gold,     // it drops that of a static function, but points its DWARF at the code that is left
  };
  struct BareJumps {
    std::unordered_map<uint64_t, uint64_t> targets;  // by start
    std::unordered_multimap<uint64_t, CodeSymbol> by_target;
  };

  const BareJumps& bare_jumps(const elf::ElfFile& file);
  std::vector<CodeSymbol> own_functions_among(std::vector<CodeSymbol> aliases, DebugInfo* debug_info) const;
  std::vector<CodeSymbol> stand_ins_for(uint64_t start, const elf::ElfFile& file, DebugInfo& debug_info);
  std::vector<FoldedFunction> find(const CodeSymbol& symbol, const elf::ElfFile* file, DebugInfo* debug_info);

  const SymbolTable* symbols_;
  SymbolNames* names_;
  Linker linker_ = Linker::plain;
  std::optional<BareJumps> bare_jumps_;
  std::unordered_set<uint64_t> with_stand_ins_;
  std::unordered_map<uint64_t, std::vector<FoldedFunction>> found_;  // by start
};

// Null unless the name is that of exactly one of the functions.
const FoldedFunction* find_folded(const std::vector<FoldedFunction>& functions, const DwarfName& name);

// Names the function after all that it may be: "scale_audio or scale_video [folded]".
void mark_as_folded(Function& function, std::vector<FoldedFunction> functions);

}  // namespace prof::symbols
