#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "collector/base/address.h"
#include "collector/elf/call_frames.h"
#include "collector/elf/go_table.h"
#include "collector/symbols/dwarf/debug_info.h"
#include "collector/symbols/folds.h"
#include "collector/symbols/languages/symbol_names.h"
#include "collector/symbols/names.h"
#include "collector/symbols/symbol_table.h"

namespace prof::symbols {

// A stretch of a function's code.
struct CodePart {
  elf::ElfRange range;
  std::string suffix;  // what the compiler added to the name, such as ".cold"
};

// Symbolizes the addresses of one ELF module. Any file will do: what cannot be read is left unnamed, with a
// warning. For one thread at a time.
class ModuleSymbols {
 public:
  // `build_id`, unless empty, is that of the code that ran: a file with another is not used.
  ModuleSymbols(Descriptor file, const std::string& path, const std::string& build_id,
                const SymbolOptions& options);
  ModuleSymbols(const ModuleSymbols&) = delete;
  ModuleSymbols& operator=(const ModuleSymbols&) = delete;

  // Never empty.
  SymbolizedFrames frames_at(ElfAddress address, SymbolDetail detail = SymbolDetail::lines);

  // The code that holds the address, if its extent is known.
  std::optional<CodePart> part_at(ElfAddress address);
  // All the parts and clones of the function at the address, as far as symbols tell.
  std::vector<CodePart> family_at(ElfAddress address);
  // The function that the loader stores at the address, in the GOT; empty if there is none.
  std::string function_in_slot(ElfAddress address);

  // Where functions lie according to an earlier reading of the module's own file, in case that is lost.
  void assume_extents(elf::FunctionExtents extents) {
    if (!file_) extents_ = std::move(extents);
    has_assumed_extents_ = true;
  }

  // Stops reading files that have been written to since they were opened; symbols already read are kept.
  // It costs a system call for each file, so call it before a batch of addresses.
  void check_files();

  // Frees all that was read of the DWARF, unless most of it has been used since the last call: libdw cannot
  // free a part. The files stay open, and are read again on demand. Returns whether it did so.
  bool release_unused_dwarf();

  uint16_t machine() const { return machine_; }
  bool has_symbols() const { return has_symbols_; }
  bool has_lines() const { return debug_info_ || released_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  template <class Step>
  void tolerate_shortage(Step step);
  void open_files(Descriptor file, const std::string& build_id, const SymbolOptions& options);
  void read_dwarf(SplitSearch search);
  void read_symbols();
  void abandon_files();
  SymbolizedFrames look_up(uint64_t address, SymbolDetail detail);
  void name_physical(DwarfFrames& found, const std::optional<CodeSymbol>& covering, uint64_t address);
  void name_after_copy(Function& inlined);
  void mark_folded(DwarfFrames& found, std::vector<FoldedFunction> functions) const;
  const std::vector<FoldedFunction>& functions_sharing(const std::optional<CodeSymbol>& symbol,
                                                       SymbolDetail detail);
  std::string callee_before(uint64_t return_address, SymbolDetail detail);
  std::optional<Function> function_without_symbol(uint64_t address, std::string_view source);
  std::optional<Function> plt_function_at(uint64_t address);
  CodePart part_of(const CodeSymbol& symbol);
  std::optional<CodeSymbol> label_at(uint64_t address);
  Language language_of(const CodeSymbol& symbol);
  const Function& function_of(const CodeSymbol& symbol, std::string_view source);
  Function unnamed_function_at(uint64_t address);
  const elf::FunctionExtents& extents();

  std::string path_;
  std::vector<std::string> warnings_;
  std::unique_ptr<elf::ElfFile> file_;
  std::unique_ptr<elf::ElfFile> debug_file_;
  std::unique_ptr<elf::ElfFile> supplement_;
  std::unique_ptr<DebugInfo> debug_info_;
  std::optional<SplitSearch> released_;  // set in place of debug_info_, until that is needed again
  SymbolTable symbols_;
  SymbolNames names_{symbols_};
  FoldFinder folds_{symbols_, names_};
  std::optional<elf::GoTable> go_table_;
  std::optional<elf::FunctionExtents> extents_;
  std::map<std::pair<uint64_t, const char*>, Function> functions_;  // by the symbol's start and name
  std::unordered_map<uint64_t, std::string> stub_symbols_;  // by a call's target; empty if that is no stub
  uint16_t machine_ = EM_NONE;
  bool has_symbols_ = false;
  bool has_assumed_extents_ = false;
  bool is_go_ = false;
};

}  // namespace prof::symbols
