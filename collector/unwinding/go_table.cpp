#include "collector/unwinding/go_table.h"

#include <array>
#include <cstring>

#include "collector/unwinding/code_view.h"

namespace prof {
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

struct GoIndexEntry {
  uint32_t text_offset;
  uint32_t function;
};

struct GoFunction {
  uint32_t text_offset;
  uint32_t name;
  uint32_t arguments;
  uint32_t defer_return;
  uint32_t frame_sizes;
};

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

bool GoTable::is_valid(const Header& header) {
  return (header.magic == kGo118Magic || header.magic == kGo120Magic) && header.padding == 0 &&
         header.instruction_unit == 1 && header.pointer_size == 8 && header.function_count <= UINT32_MAX;
}

std::optional<uint64_t> GoTable::find_table(const ElfImage& image) {
  for (const char* name : {".gopclntab", ".data.rel.ro.gopclntab"}) {
    if (const Elf64_Shdr* section = image.section(name)) return section->sh_offset;
  }
  // The system's linker merges it into this section, in position-independent programs and libraries.
  const Elf64_Shdr* section = image.section(".data.rel.ro");
  if (section == nullptr || image.section(".go.buildinfo") == nullptr) return std::nullopt;
  std::vector<uint64_t> words(kGoSearchBlockBytes / 8);
  for (uint64_t done = 0; done < std::min(section->sh_size, kMaxGoSearchBytes); done += kGoSearchBlockBytes) {
    const size_t count =
        image.read(FileOffset{section->sh_offset + done}, std::as_writable_bytes(std::span(words))) / 8;
    for (size_t i = 0; i < count; ++i) {
      const auto magic = static_cast<uint32_t>(words[i]);
      const uint64_t offset = section->sh_offset + done + i * 8;
      Header header{};
      if ((magic == kGo118Magic || magic == kGo120Magic) && words[i] >> 56 == 8 &&
          image.read_value(FileOffset{offset}, header) && is_valid(header))
        return offset;
    }
  }
  return std::nullopt;
}

std::unique_ptr<GoTable> GoTable::open(const ElfImage& image) {
  const std::optional<uint64_t> start = find_table(image);
  if (!start) return nullptr;
  auto table = std::make_unique<GoTable>();
  table->image_ = &image;
  table->start_ = *start;
  Header& header = table->header_;
  if (!image.read_value(FileOffset{*start}, header) || !is_valid(header)) return nullptr;
  // Where the loader fills it in, Go code comes first only if Go's own linker made the file.
  const Elf64_Shdr* text = image.section(".text");
  if (header.text_start == 0 && text != nullptr && image.section(".eh_frame") == nullptr) {
    header.text_start = text->sh_addr;
  }
  return header.text_start != 0 ? std::move(table) : nullptr;
}

// Returns the file offset of the function's record. The index has one more entry, for the end of the code.
std::optional<uint64_t> GoTable::find_function(uint64_t text_offset) const {
  const uint64_t index = start_ + header_.functions;
  std::optional<uint64_t> found;
  for (uint64_t low = 0, high = header_.function_count + 1; low < high;) {
    const uint64_t middle = low + (high - low) / 2;
    GoIndexEntry entry{};
    if (!image_->read_value(FileOffset{index + middle * sizeof entry}, entry)) return std::nullopt;
    if (entry.text_offset > text_offset) {
      high = middle;
    } else {
      if (middle == header_.function_count) return std::nullopt;
      found = index + entry.function;
      low = middle + 1;
    }
  }
  return found;
}

// The table is a list of pairs: a change of the value in zigzag form, and for how many bytes it holds.
std::optional<int32_t> GoTable::frame_size(uint32_t table, uint64_t offset_in_function) const {
  CodeView bytes([this](uint64_t at, std::span<std::byte> out) { return image_->read(FileOffset{at}, out); });
  uint64_t at = start_ + header_.value_tables + table;
  uint32_t size = UINT32_MAX;
  uint64_t end = 0;
  for (int entry = 0; table != 0 && entry < kMaxFrameSizeEntries; ++entry) {
    const std::optional<uint32_t> change = read_go_varint(bytes, at);
    const std::optional<uint32_t> length = read_go_varint(bytes, at);
    if (!change || !length || (*change == 0 && entry > 0)) break;
    size += (*change & 1) != 0 ? ~(*change >> 1) : *change >> 1;
    end += *length;
    if (offset_in_function < end) return size < INT32_MAX - 8 ? std::optional<int32_t>(size) : std::nullopt;
  }
  return std::nullopt;
}

std::string GoTable::name_at(uint32_t offset) const {
  std::array<char, 32> name{};  // enough for those that matter here
  image_->read(FileOffset{start_ + header_.names + offset}, std::as_writable_bytes(std::span(name)));
  return {name.data(), strnlen(name.data(), name.size())};
}

std::optional<FrameRule> GoTable::rule_at(ElfAddress address, bool is_return_address) const {
  const uint64_t text_offset = address.value - header_.text_start;
  const std::optional<uint64_t> record = find_function(text_offset);
  GoFunction function{};
  uint8_t flags = 0;
  if (!record || !image_->read_value(FileOffset{*record}, function) ||
      !image_->read_value(FileOffset{*record + (header_.magic == kGo118Magic ? 37 : 41)}, flags)) {
    return std::nullopt;
  }
  const std::string name = name_at(function.name);
  // The scheduler's stack begins anew at each mcall, and a new thread's in clone.
  if ((flags & kGoTopFrame) != 0 ||
      (is_return_address &&
       (name == "runtime.mcall" || name == "runtime.morestack" || name == "runtime.clone"))) {
    return FrameRule::of_kind(RuleKind::root);
  }
  // cgocallback lays out a frame of the same size on both of its stacks.
  if ((flags & kGoWritesSp) != 0 && !(is_return_address && name == "runtime.cgocallback")) {
    return FrameRule::of_kind(RuleKind::switched_stack);
  }
  const std::optional<int32_t> size = frame_size(function.frame_sizes, text_offset - function.text_offset);
  if (!size) return std::nullopt;
  FrameRule rule = FrameRule::above_sp(*size + 8);
  // Go preserves no register but the frame pointer, and the table does not say when that has been saved.
  for (size_t i = 0; i < kCalleeSaved.size(); ++i) rule.save(i, FrameRule::kLost);
  if (is_return_address && *size > 0) rule.save(0, -16);
  // A signal handler makes the interrupted code appear to have called these.
  rule.interrupts_caller = name == "runtime.asyncPreempt" || name == "runtime.sigpanic";
  return rule;
}

}  // namespace prof
