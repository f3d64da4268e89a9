#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "collector/elf/elf_file.h"

namespace prof::elf {

struct GoFunction {
  ElfRange range;
  std::string name;
  bool begins_stack = false;
  bool switches_stack = false;
  uint32_t frame_sizes = 0;  // where its table of them lies; 0 for C code that Go's own linker took in
};

// Whether Go's toolchain made the program, in any version. It holds for its debug file too.
bool is_go_program(const ElfFile& file);

// The table by which Go's runtime (1.18 and later) unwinds and names its functions. It survives stripping.
class GoTable {
 public:
  // Nothing if the file has none. The file must outlive the table.
  static std::optional<GoTable> open(const ElfFile& file);

  std::optional<GoFunction> function_at(ElfAddress address) const;
  // How far the stack pointer has moved since the function's entry.
  std::optional<int32_t> frame_size(const GoFunction& function, ElfAddress address) const;

 private:
  // runtime.pcHeader
  struct Header {
    uint32_t magic;
    uint16_t padding;
    uint8_t instruction_unit;
    uint8_t pointer_size;
    uint64_t function_count;
    uint64_t file_count;
    uint64_t text_start;  // 0 since Go 1.26, and where lld leaves it to the loader
    uint64_t names;       // this and the rest are offsets from the header
    uint64_t units;
    uint64_t files;
    uint64_t value_tables;
    uint64_t functions;
  };

  static std::optional<GoTable> find(const ElfFile& file);
  static std::optional<GoTable> open_at(const ElfFile& file, uint64_t start);
  uint64_t find_text_start() const;
  std::string name_at(uint32_t offset) const;

  const ElfFile* file_ = nullptr;
  uint64_t start_ = 0;  // the header's ELF address
  Header header_{};
};

}  // namespace prof::elf
