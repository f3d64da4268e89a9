#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "preload/shared/interpreters/items.h"

namespace prof::interpreters {

// A code as a walker sent it. The bytes may be anything.
struct SentCode {
  shared::CodeRecord record;
  std::array<std::string_view, shared::kCodeParts> parts;
};

// A function, a block or a module's body.
struct Code {
  struct LineStart {
    uint32_t offset = 0;  // in bytes of bytecode
    uint32_t line = 0;    // 0 for instructions that have none
  };

  std::string name;
  std::string file;
  uint32_t first_line = 0;
  bool is_hidden = false;  // the runtime's own, which its tracebacks leave out
  std::vector<LineStart> lines;
  uint64_t bytecode = 0;
  uint32_t bytecode_size = 0;
  uint32_t serial = 0;  // among all that the collector holds

  // Call it with rising offsets.
  void add_line(uint64_t offset, int64_t line) {
    const auto number = static_cast<uint32_t>(line > 0 && line <= INT32_MAX ? line : 0);
    if (offset < bytecode_size && (lines.empty() || lines.back().line != number))
      lines.push_back({static_cast<uint32_t>(offset), number});
  }

  // Nothing if the instruction is not this code's. A frame that has not begun is just before its first.
  std::optional<uint32_t> line_at(uint64_t instruction) const {
    if (bytecode - instruction - 1 < sizeof(uint64_t)) return first_line;
    if (instruction - bytecode >= bytecode_size) return std::nullopt;
    const auto next = std::ranges::upper_bound(lines, instruction - bytecode, {}, &LineStart::offset);
    return next != lines.begin() ? (next - 1)->line : 0;
  }
};

}  // namespace prof::interpreters
