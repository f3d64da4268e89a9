#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "collector/unwinding/elf_image.h"

struct Dwarf;
struct Dwarf_CFI_s;
struct Elf;

namespace prof {

struct ElfRange {
  ElfAddress start;
  ElfAddress end;

  bool holds(uint64_t address) const { return address >= start.value && address < end.value; }
};

// One section of call frame information, opened in libdw.
//
// libdw is given a small ELF file in memory that holds nothing else. Given the real file it would load all
// debug sections for the sake of .debug_frame, fail on zstd, and ignore the search table in gold's layout.
class CfiSection {
 public:
  // Null if the file has no such section, or one that is damaged or too large.
  static std::unique_ptr<CfiSection> open_eh_frame(const ElfImage& image);
  static std::unique_ptr<CfiSection> open_debug_frame(const ElfImage& image);

  CfiSection() = default;
  CfiSection(const CfiSection&) = delete;
  CfiSection& operator=(const CfiSection&) = delete;
  ~CfiSection();

  Dwarf_CFI_s* cfi() const { return cfi_; }

  // From the start of the entry at or before the address to the start of the next. Needs the search table.
  std::optional<ElfRange> function_at(ElfAddress address) const;

 private:
  struct Part;
  std::vector<std::span<std::byte>> lay_out(std::span<const Part> parts);
  bool open_elf();

  std::vector<std::byte> file_;
  std::span<const std::byte> search_table_;
  uint64_t search_base_ = 0;
  Elf* elf_ = nullptr;
  Dwarf* dwarf_ = nullptr;
  Dwarf_CFI_s* cfi_ = nullptr;
};

}  // namespace prof
