#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "collector/base/address.h"
#include "collector/base/descriptor.h"
#include "collector/symbols/dwarf/debug_info.h"
#include "collector/symbols/elf/elf_file.h"
#include "collector/symbols/elf/frame_extents.h"
#include "collector/symbols/elf/symbol_table.h"
#include "collector/symbols/names.h"

namespace prof {

enum class NameDetail {
  symbols,  // the physical function only
  lines,    // inlined functions, files and lines too
};

// Names the addresses of one ELF module. Any file will do: what cannot be read is left unnamed, with a
// warning. For one thread at a time.
class ModuleSymbols {
 public:
  // `build_id`, unless empty, is that of the code that ran: a file with another is not used.
  ModuleSymbols(Descriptor file, const std::string& path, const std::string& build_id,
                const SymbolOptions& options);
  ModuleSymbols(const ModuleSymbols&) = delete;
  ModuleSymbols& operator=(const ModuleSymbols&) = delete;
  ~ModuleSymbols();

  // Never empty.
  NamedFrames frames_at(ElfAddress address, NameDetail detail = NameDetail::lines);

  // Stops reading files that have been written to since they were opened; symbols already read are kept.
  // It costs a system call for each file, so call it before a batch of addresses.
  void check_files();

  bool has_symbols() const { return has_symbols_; }
  bool has_lines() const { return debug_info_ != nullptr; }
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  template <class Step>
  void within_means(Step step);
  void open_files(Descriptor file, const std::string& build_id, const SymbolOptions& options);
  void read_symbols();
  void abandon_files();
  NamedFrames look_up(uint64_t address, NameDetail detail);
  std::optional<FunctionName> name_from_symbols(uint64_t address);
  std::optional<FunctionName> name_of_stub(uint64_t address);
  std::optional<CodeSymbol> label_at(uint64_t address);
  const FunctionName& name_of(const CodeSymbol& symbol);
  FunctionName placeholder_name(uint64_t address);
  const FrameExtents& frame_extents();

  std::string path_;
  std::vector<std::string> warnings_;
  std::unique_ptr<ElfFile> file_;
  std::unique_ptr<ElfFile> debug_file_;
  std::unique_ptr<ElfFile> supplement_;
  std::unique_ptr<DebugInfo> debug_info_;
  SymbolTable symbols_;
  std::optional<FrameExtents> frame_extents_;
  std::unordered_map<const char*, FunctionName> demangled_;  // by the symbol's name
  bool has_symbols_ = false;
  bool is_go_ = false;
};

}  // namespace prof
