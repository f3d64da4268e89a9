#include "collector/elf/go_table.h"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "collector/elf/byte_cursor.h"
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

// The first bytes of .go.buildinfo.
constexpr std::string_view kGoBuildInfoMagic = "\xff Go buildinf:";

// The start of runtime.moduledata, as it has been since Go 1.16.
struct GoModuleData {
  uint64_t header;
  uint64_t names;
  std::array<uint64_t, 20> other_tables;
  uint64_t text_start;
};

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

// The loaded segments that have all these flags.
std::vector<ElfRange> segments_with(const ElfFile& file, uint32_t flags) {
  std::vector<ElfRange> ranges;
  for (const Elf64_Phdr& segment : file.segments()) {
    if (segment.p_type == PT_LOAD && (segment.p_flags & flags) == flags)
      ranges.push_back({{segment.p_vaddr}, {segment.p_vaddr + segment.p_filesz}});
  }
  return ranges;
}

// Calls `accepts` with the address and value of each aligned word, until it returns true.
template <class Accepts>
bool any_word(const ElfFile& file, const std::vector<ElfRange>& ranges, Accepts accepts) {
  std::vector<uint64_t> words(kGoSearchBlockBytes / 8);
  uint64_t budget = kMaxGoSearchBytes;
  for (const ElfRange& range : ranges) {
    for (uint64_t block = (range.start.value + 7) / 8 * 8; range.holds(block) && budget > 0;
         block += kGoSearchBlockBytes, budget -= kGoSearchBlockBytes) {
      const size_t count = file.read(ElfAddress{block}, std::as_writable_bytes(std::span(words))) / 8;
      for (size_t i = 0; i < count; ++i) {
        if (accepts(block + i * 8, words[i])) return true;
      }
    }
  }
  return false;
}

// Its pointers are what the loader would make them: lld leaves them zero in the file.
GoModuleData read_module_data(const ElfFile& file, uint64_t address, std::string_view relocations) {
  std::array<uint64_t, sizeof(GoModuleData) / 8> words{};
  file.read_value(ElfAddress{address}, words);
  for (ByteCursor cursor(relocations); cursor.rest().size() >= sizeof(Elf64_Rela);) {
    const auto entry = cursor.read<Elf64_Rela>();
    if (entry.r_offset - address < sizeof words && ELF64_R_SYM(entry.r_info) == 0)
      words[(entry.r_offset - address) / 8] = static_cast<uint64_t>(entry.r_addend);
  }
  return std::bit_cast<GoModuleData>(words);
}

}  // namespace

bool is_go_program(const ElfFile& file) {
  if (file.has_section_headers())
    return std::ranges::count(file.sections(), ".go.buildinfo", &ElfSection::name) != 0;
  const auto first_word = ByteCursor(kGoBuildInfoMagic).read<uint64_t>();
  return any_word(file, segments_with(file, PF_W), [&](uint64_t address, uint64_t word) {
    return word == first_word &&
           file.read_bytes(ElfAddress{address}, kGoBuildInfoMagic.size()) == kGoBuildInfoMagic;
  });
}

std::optional<GoTable> GoTable::find(const ElfFile& file) {
  for (const char* name : {".gopclntab", ".data.rel.ro.gopclntab"}) {
    if (const ElfSection* section = file.section(name)) return open_at(file, section->header.sh_addr);
  }
  if (!is_go_program(file)) return std::nullopt;
  // The system's linker merges it into this section, in position-independent programs and libraries.
  const ElfSection* section = file.section(".data.rel.ro");
  std::vector<ElfRange> ranges = section != nullptr ? std::vector{section->range()} : segments_with(file, 0);
  std::ranges::reverse(ranges);  // data follows code
  std::optional<GoTable> table;
  any_word(file, ranges, [&](uint64_t address, uint64_t word) {
    if (is_go_magic(static_cast<uint32_t>(word)) && word >> 56 == 8) table = open_at(file, address);
    return table.has_value();
  });
  return table;
}

std::optional<GoTable> GoTable::open_at(const ElfFile& file, uint64_t start) {
  GoTable table;
  table.file_ = &file;
  table.start_ = start;
  Header& header = table.header_;
  const bool valid = file.read_value(ElfAddress{start}, header) && is_go_magic(header.magic) &&
                     header.padding == 0 && header.instruction_unit != 0 && header.pointer_size == 8 &&
                     header.function_count <= UINT32_MAX && header.names >= sizeof header &&
                     header.names < header.functions;
  return valid ? std::optional(table) : std::nullopt;
}

std::optional<GoTable> GoTable::open(const ElfFile& file) {
  std::optional<GoTable> table = find(file);
  if (!table || table->header_.text_start != 0) return table;
  table->header_.text_start = table->find_text_start();
  return table->header_.text_start != 0 ? table : std::nullopt;
}

// The runtime itself takes it from runtime.moduledata, which is known by its pointers to the table.
uint64_t GoTable::find_text_start() const {
  constexpr int kMostCandidates = 16;  // each costs a pass over the relocations
  const std::string_view relocations = file_->contents(file_->section(".rela.dyn"));
  uint64_t text_start = 0;
  int candidates = 0;
  const auto ends_search = [&](uint64_t address, uint64_t pointer) {
    if (pointer != start_) return false;
    const GoModuleData data = read_module_data(*file_, address, relocations);
    if (data.names == start_ + header_.names) text_start = data.text_start;
    return text_start != 0 || ++candidates >= kMostCandidates;
  };
  for (ByteCursor cursor(relocations); cursor.rest().size() >= sizeof(Elf64_Rela);) {
    const auto entry = cursor.read<Elf64_Rela>();
    if (ends_search(entry.r_offset, static_cast<uint64_t>(entry.r_addend))) return text_start;
  }
  const ElfSection* own = file_->section(".go.module");
  any_word(*file_, own != nullptr ? std::vector{own->range()} : segments_with(*file_, PF_W), ends_search);
  return text_start;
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
