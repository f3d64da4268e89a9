#include "collector/symbols/elf/go_functions.h"

#include "collector/symbols/byte_cursor.h"
#include "collector/symbols/demangle.h"

namespace prof {
namespace {

constexpr uint32_t kGo118Magic = 0xfffffff0;
constexpr uint32_t kGo120Magic = 0xfffffff1;

// runtime.pcHeader. Offsets count from the header.
struct GoTableHeader {
  uint32_t magic;
  uint32_t sizes;
  uint64_t function_count;
  uint64_t file_count;
  uint64_t text_start;
  uint64_t names_offset;
  uint64_t units_offset;
  uint64_t files_offset;
  uint64_t lines_offset;
  uint64_t functions_offset;
};

// runtime.functab. One more entry than there are functions marks the end of the last.
struct GoTableEntry {
  uint32_t text_offset;
  uint32_t record_offset;
};

}  // namespace

std::string_view go_function_at(const ElfFile& file, uint64_t address) {
  std::string_view table = file.section_bytes(".gopclntab");
  if (table.empty()) table = file.section_bytes(".data.rel.ro.gopclntab");
  const auto header = ByteCursor(table).read<GoTableHeader>();
  if ((header.magic != kGo118Magic && header.magic != kGo120Magic) || header.text_start == 0) return {};
  const std::string_view functions = ByteCursor(table, header.functions_offset).rest();
  if (header.function_count >= functions.size() / sizeof(GoTableEntry)) return {};
  const auto entry = [&](uint64_t index) {
    return ByteCursor(functions, index * sizeof(GoTableEntry)).read<GoTableEntry>();
  };

  const uint64_t offset = address - header.text_start;
  uint64_t low = 0;
  uint64_t high = header.function_count;
  if (offset < entry(low).text_offset || offset >= entry(high).text_offset) return {};
  while (high - low > 1) {
    const uint64_t middle = low + (high - low) / 2;
    (entry(middle).text_offset <= offset ? low : high) = middle;
  }
  // A function's record starts with its text offset again, then the offset of its name.
  const auto name = ByteCursor(functions, entry(low).record_offset + sizeof(uint32_t)).read<uint32_t>();
  return ByteCursor(table, header.names_offset + name).read_string();
}

std::string_view without_go_suffix(std::string_view symbol) {
  constexpr std::string_view kAssemblyMark = ".abi0";
  if (symbol.ends_with(kAssemblyMark)) return symbol.substr(0, symbol.size() - kAssemblyMark.size());
  const bool numbered = symbol.find_last_not_of("0123456789") + 1 < symbol.size();
  return numbered || is_mangled(symbol) ? without_clone_suffix(symbol) : symbol;
}

}  // namespace prof
