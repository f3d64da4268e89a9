#include "collector/elf/go_table.h"

#include <array>
#include <cstddef>
#include <vector>

#include "collector/elf/code_view.h"

namespace prof::elf {
namespace {

constexpr uint32_t kGo118Magic = 0xfffffff0;
constexpr uint32_t kGo120Magic = 0xfffffff1;
constexpr uint8_t kGoTopFrame = 1;
constexpr uint8_t kGoWritesSp = 2;
// A function has two entries for each return. This bounds the work on a damaged table.
constexpr int kMaxFrameSizeEntries = 20000;

// The table follows the program's type descriptions. This much is searched in some 20 ms.
constexpr uint64_t kMaxGoSearchBytes = 64 << 20;
constexpr uint64_t kGoSearchBlockBytes = 64 << 10;

// runtime.functab. One more entry than there are functions marks the end of the last.
struct GoIndexEntry {
  uint32_t text_offset;
  uint32_t record;
};

// The start of runtime._func.
struct GoRecord {
  uint32_t text_offset;
  uint32_t name;
  uint32_t arguments;
  uint32_t defer_return;
  uint32_t frame_sizes;
};

bool is_go_magic(uint32_t word) { return word == kGo118Magic || word == kGo120Magic; }

std::optional<uint32_t> read_go_varint(CodeView& bytes, uint64_t& at) {
  uint32_t value = 0;
  unsigned shift = 0;
  for (const uint8_t byte : bytes.at(at, 5)) {
    ++at;
    value |= (byte & 0x7fU) << shift;
    if (byte < 0x80) return value;
    shift += 7;
  }
  return std::nullopt;
}

}  // namespace

std::optional<GoTable> GoTable::find(const ElfFile& file) {
  for (const char* name : {".gopclntab", ".data.rel.ro.gopclntab"}) {
    if (const ElfSection* section = file.section(name)) return open_at(file, section->header.sh_addr);
  }
  // The system's linker merges it into this section, in position-independent programs and libraries.
  const ElfSection* section = file.section(".data.rel.ro");
  if (section == nullptr || !is_go_program(file)) return std::nullopt;
  const ElfRange range = section->range();
  std::vector<uint64_t> words(kGoSearchBlockBytes / 8);
  for (uint64_t done = 0; done < std::min(range.size(), kMaxGoSearchBytes); done += kGoSearchBlockBytes) {
    const ElfAddress block{range.start.value + done};
    const size_t count = file.read(block, std::as_writable_bytes(std::span(words))) / 8;
    for (size_t i = 0; i < count; ++i) {
      if (!is_go_magic(static_cast<uint32_t>(words[i])) || words[i] >> 56 != 8) continue;
      if (auto table = open_at(file, block.value + i * 8)) return table;
    }
  }
  return std::nullopt;
}

std::optional<GoTable> GoTable::open_at(const ElfFile& file, uint64_t start) {
  GoTable table;
  table.file_ = &file;
  table.start_ = start;
  Header& header = table.header_;
  const bool valid = file.read_value(ElfAddress{start}, header) && is_go_magic(header.magic) &&
                     header.padding == 0 && header.instruction_unit != 0 && header.pointer_size == 8 &&
                     header.function_count <= UINT32_MAX;
  return valid ? std::optional(table) : std::nullopt;
}

std::optional<GoTable> GoTable::open(const ElfFile& file) {
  std::optional<GoTable> table = find(file);
  if (!table || table->header_.text_start != 0) return table;
  // lld leaves the field for the loader to fill in.
  uint64_t& text_start = table->header_.text_start;
  const ElfSection* text = file.section(".text");
  if (const auto relocation = relocation_at(file, {table->start_ + offsetof(Header, text_start)})) {
    text_start = static_cast<uint64_t>(relocation->entry.r_addend);
  } else if (text != nullptr && file.section(".eh_frame") == nullptr) {
    text_start = text->header.sh_addr;  // Go's own linker made the file, and put Go code first
  }
  return text_start != 0 ? table : std::nullopt;
}

std::optional<GoFunction> GoTable::function_at(ElfAddress address) const {
  const uint64_t text_offset = address.value - header_.text_start;
  const uint64_t index = start_ + header_.functions;
  for (uint64_t low = 0, high = header_.function_count; low < high;) {
    const uint64_t middle = low + (high - low) / 2;
    std::array<GoIndexEntry, 2> entries{};
    if (!file_->read_value(ElfAddress{index + middle * sizeof(GoIndexEntry)}, entries)) break;
    if (text_offset < entries[0].text_offset) {
      high = middle;
    } else if (text_offset >= entries[1].text_offset) {
      low = middle + 1;
    } else {
      const uint64_t at = index + entries[0].record;
      GoRecord record{};
      uint8_t flags = 0;
      if (!file_->read_value(ElfAddress{at}, record) ||
          !file_->read_value(ElfAddress{at + (header_.magic == kGo118Magic ? 37 : 41)}, flags)) {
        break;
      }
      return GoFunction{.range = {{header_.text_start + entries[0].text_offset},
                                  {header_.text_start + entries[1].text_offset}},
                        .name = name_at(record.name),
                        .begins_stack = (flags & kGoTopFrame) != 0,
                        .switches_stack = (flags & kGoWritesSp) != 0,
                        .frame_sizes = record.frame_sizes};
    }
  }
  return std::nullopt;
}

// The table is a list of pairs: a change of the value in zigzag form, and for how much code it holds.
std::optional<int32_t> GoTable::frame_size(const GoFunction& function, ElfAddress address) const {
  CodeView bytes(*file_);
  uint64_t at = start_ + header_.value_tables + function.frame_sizes;
  uint32_t size = UINT32_MAX;
  uint64_t end = function.range.start.value;
  for (int entry = 0; function.frame_sizes != 0 && entry < kMaxFrameSizeEntries; ++entry) {
    const std::optional<uint32_t> change = read_go_varint(bytes, at);
    const std::optional<uint32_t> length = read_go_varint(bytes, at);
    if (!change || !length || (*change == 0 && entry > 0)) break;
    size += (*change & 1) != 0 ? ~(*change >> 1) : *change >> 1;
    end += uint64_t{*length} * header_.instruction_unit;
    if (address.value < end) return size < INT32_MAX - 8 ? std::optional<int32_t>(size) : std::nullopt;
  }
  return std::nullopt;
}

// Nearly every name fits the first size. One that fits neither is taken for damage.
std::string GoTable::name_at(uint32_t offset) const {
  for (const size_t size : {256, 64 << 10}) {
    const std::string bytes = file_->read_bytes(ElfAddress{start_ + header_.names + offset}, size);
    if (const size_t end = bytes.find('\0'); end != std::string::npos) return bytes.substr(0, end);
  }
  return {};
}

}  // namespace prof::elf
