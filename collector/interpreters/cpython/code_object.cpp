// A code object's strings and line table.
#include <utf8proc.h>

#include <cstring>

#include "collector/elf/byte_cursor.h"
#include "collector/interpreters/cpython/cpython.h"
#include "collector/interpreters/cpython/walker.h"

namespace prof::interpreters::cpython {
namespace {

std::string decode_text(const SentCode& sent, shared::CodePart part) {
  const std::string_view characters = sent.parts[part];
  const size_t width = std::clamp(Walker::character_bytes(sent.record, part), 1U, 4U);
  std::string text;
  for (size_t at = 0; at + width <= characters.size(); at += width) {
    utf8proc_int32_t character = 0;
    std::memcpy(&character, characters.data() + at, width);
    // These stand for the bytes of a file name that is not in the locale's encoding.
    if (character >= 0xdc80 && character <= 0xdcff) {
      text += static_cast<char>(character);
      continue;
    }
    std::array<utf8proc_uint8_t, 4> bytes{};
    text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(character, bytes.data()));
  }
  return text;
}

// 3.9: pairs of a step in the bytecode and a step in the line.
void decode_line_steps(elf::ByteCursor table, int64_t line, Code& code) {
  uint64_t offset = 0;
  while (!table.rest().empty()) {
    const auto step = table.read<uint8_t>();
    if (step != 0) code.add_line(offset, line);
    offset += step;
    line += table.read<int8_t>();
  }
  code.add_line(offset, line);
}

// 3.10: pairs of a length and a step in the line.
void decode_line_ranges(elf::ByteCursor table, int64_t line, Code& code) {
  constexpr int8_t kNoLine = -128;
  for (uint64_t offset = 0; !table.rest().empty();) {
    const auto length = table.read<uint8_t>();
    const auto step = table.read<int8_t>();
    if (step != kNoLine) line += step;
    if (length != 0) code.add_line(offset, step != kNoLine ? line : 0);
    offset += length;
  }
}

int64_t read_signed_varint(elf::ByteCursor& table) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 36; shift += 6) {
    const auto byte = table.read<uint8_t>();
    value |= uint64_t{byte & 63U} << shift;
    if ((byte & 64) == 0) break;
  }
  return static_cast<int64_t>(value >> 1) * ((value & 1) != 0 ? -1 : 1);
}

// From 3.11: entries of several kinds, with columns. Only an entry's first byte has its top bit set.
void decode_locations(elf::ByteCursor table, int64_t line, Code& code) {
  constexpr unsigned kFirstOneLineKind = 10;
  constexpr unsigned kFirstVarintKind = 13;
  constexpr unsigned kNoLineKind = 15;
  for (uint64_t offset = 0; !table.rest().empty();) {
    const auto first = table.read<uint8_t>();
    if ((first & 128) == 0) continue;
    const unsigned kind = first >> 3 & 15;
    if (kind >= kFirstOneLineKind && kind != kNoLineKind)
      line += kind < kFirstVarintKind ? kind - kFirstOneLineKind : read_signed_varint(table);
    code.add_line(offset, kind != kNoLineKind ? line : 0);
    offset += uint64_t{(first & 7U) + 1} * Walker::kUnitBytes;
  }
}

}  // namespace

void decode_code(unsigned minor, const SentCode& sent, Code& code) {
  code.name = decode_text(sent, shared::kCodeName);
  code.file = decode_text(sent, shared::kCodeFile);
  // From 3.13 a frame of this code lies between __init__ and its caller.
  code.is_hidden = code.name == "__init__" && code.file == code.name;
  const auto decode = minor == 9 ? decode_line_steps : minor == 10 ? decode_line_ranges : decode_locations;
  decode(elf::ByteCursor(sent.parts[shared::kCodeLines]), sent.record.first_line, code);
}

}  // namespace prof::interpreters::cpython
