#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "collector/elf/disassembly.h"
#include "collector/symbols/module_symbols.h"

namespace prof::views {

// The file of the very build that a module was.
class Binary {
 public:
  // A part of a function, decoded.
  struct Code {
    symbols::CodePart part;
    std::vector<elf::Instruction> instructions;  // never empty

    size_t index_of(uint64_t address) const;  // of the instruction that holds it
  };

  // Looks at the module's path, and then by build id in the debug directories. Throws Error, with the reason
  // for people, if there is no such file or its code cannot be decoded here.
  Binary(const Module& module, const symbols::SymbolOptions& options);

  // These last as long as the object. The first throws Error, likewise.
  const Code& code_at(uint64_t address);
  std::vector<const Code*> family_at(uint64_t address);

  symbols::SymbolizedFrames frames_at(uint64_t address) { return symbols_->frames_at({address}); }

  struct Destination {
    std::string function;  // empty if it is unknown
    std::string suffix;    // such as ".cold+0x1c"
  };
  Destination destination_of(const elf::Instruction& instruction);

 private:
  const Code* decode(const symbols::CodePart& part);

  std::string path_;
  std::unique_ptr<elf::ElfFile> file_;
  std::unique_ptr<symbols::ModuleSymbols> symbols_;
  std::map<std::pair<uint64_t, uint64_t>, Code> codes_;  // by start and end
};

}  // namespace prof::views
