#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "collector/unwinding/elf_image.h"
#include "collector/unwinding/frame_rule.h"

namespace prof {

// The table by which Go's runtime (1.18 and later) unwinds. Unlike .debug_frame it survives stripping, and
// it marks the functions that begin a stack and those that switch to another.
class GoTable {
 public:
  // Null if the file has none. The image must outlive the table.
  static std::unique_ptr<GoTable> open(const ElfImage& image);

  // Nothing for an address outside Go code. Pass a return address less one.
  std::optional<FrameRule> rule_at(ElfAddress address, bool is_return_address) const;

 private:
  struct Header {
    uint32_t magic;
    uint16_t padding;
    uint8_t instruction_unit;
    uint8_t pointer_size;
    uint64_t function_count;
    uint64_t file_count;
    uint64_t text_start;
    uint64_t names;  // this and the rest are offsets from the header
    uint64_t units;
    uint64_t files;
    uint64_t value_tables;
    uint64_t functions;
  };

  static bool is_valid(const Header& header);
  static std::optional<uint64_t> find_table(const ElfImage& image);  // its file offset
  std::optional<uint64_t> find_function(uint64_t text_offset) const;
  std::optional<int32_t> frame_size(uint32_t table, uint64_t offset_in_function) const;
  std::string name_at(uint32_t offset) const;

  const ElfImage* image_ = nullptr;
  uint64_t start_ = 0;  // in the file
  Header header_{};
};

}  // namespace prof
