#pragma once

#include <memory>
#include <string>
#include <vector>

#include "collector/symbols/elf/elf_file.h"
#include "collector/symbols/names.h"

namespace prof {

// Answers from a module's DWARF. Only the units that are asked about are read.
class DebugInfo {
 public:
  // Null if the file has no usable DWARF. `supplement` is the dwz file, or null. The files and `warnings`
  // must outlive the result.
  static std::unique_ptr<DebugInfo> open(const ElfFile& file, const std::string& path,
                                         const ElfFile* supplement, std::vector<std::string>& warnings);
  virtual ~DebugInfo() = default;

  // Empty if no unit covers the address. A function's name is empty where DWARF gives none.
  virtual NamedFrames frames_at(uint64_t address) = 0;
  // Whether a compressed section has turned out to be corrupt.
  virtual bool damaged() const = 0;
};

}  // namespace prof
