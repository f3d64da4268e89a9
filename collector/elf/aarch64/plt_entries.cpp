#include "collector/elf/plt.h"

namespace prof::elf {
namespace {

constexpr uint32_t kLandingPad = 0xd503245f;       // bti c
constexpr uint32_t kAuthenticate = 0xd503219f;     // autia1716
constexpr uint32_t kJumpToTarget = 0xd61f0220;     // br x17
constexpr uint32_t kPushSlotAddress = 0xa9bf7bf0;  // stp x16, x30, [sp, #-16]!
constexpr uint32_t kPadding = 0xd503201f;          // nop
// With a landing pad, authentication, or both.
constexpr uint64_t kLongestEntryBytes = 24;

struct JumpThroughSlot {
  uint64_t slot;
  uint64_t end;
};

// adrp x16, page; ldr x17, [x16, #offset]; add x16, x16, #offset; br x17
std::optional<JumpThroughSlot> decode_jump(CodeView& code, uint64_t address) {
  if (code.word_at(address) == kLandingPad) address += 4;
  const uint32_t page = code.word_at(address);
  const uint32_t load = code.word_at(address + 4);
  if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211) return std::nullopt;
  uint64_t at = address + 8;
  if ((code.word_at(at) & 0xffc003ff) == 0x91000210) at += 4;  // only the loader's resolver needs it
  if (code.word_at(at) == kAuthenticate) at += 4;
  if (code.word_at(at) != kJumpToTarget) return std::nullopt;
  const int64_t pages = int64_t{static_cast<int32_t>(page << 8) >> 13} * 4 + (page >> 29 & 3);
  return JumpThroughSlot{(address & ~uint64_t{0xfff}) + pages * 0x1000 + (load >> 10 & 0xfff) * 8, at + 4};
}

// Where the jump that holds the address starts.
std::optional<uint64_t> start_of_jump(CodeView& code, uint64_t address) {
  address -= address % 4;
  for (uint64_t start = address; address - start < kLongestEntryBytes; start -= 4) {
    const std::optional<JumpThroughSlot> jump = decode_jump(code, start);
    if (!jump) continue;
    if (address >= jump->end) break;
    return code.word_at(start - 4) == kLandingPad ? start - 4 : start;
  }
  return std::nullopt;
}

}  // namespace

const uint32_t kResolverRelocation = R_AARCH64_IRELATIVE;

std::optional<PltEntry> plt_entry_at(const ElfFile& file, const ElfSection&, uint64_t address) {
  CodeView code(file);
  const std::optional<uint64_t> start = start_of_jump(code, address);
  const std::optional<JumpThroughSlot> jump = start ? decode_jump(code, *start) : std::nullopt;
  const std::optional<ElfRelocation> relocation = jump ? relocation_at(file, {jump->slot}) : std::nullopt;
  if (!relocation) return std::nullopt;
  const uint64_t end = jump->end + (code.word_at(jump->end) == kPadding ? 4 : 0);
  return PltEntry{{{*start}, {end}}, *relocation};
}

std::optional<uint64_t> plt_slot_of(CodeView& code, uint64_t address) {
  const std::optional<JumpThroughSlot> jump = decode_jump(code, address);
  return jump ? std::optional(jump->slot) : std::nullopt;
}

// An unbound entry jumps to the header, which pushes two words and then jumps as an entry does.
std::optional<int> plt_words_pushed(CodeView& code, uint64_t address) {
  const uint64_t push = code.word_at(address) == kLandingPad ? address + 4 : address;
  if (code.word_at(push) == kPushSlotAddress && decode_jump(code, push + 4)) return 0;
  const std::optional<uint64_t> start = start_of_jump(code, address);
  if (!start) return std::nullopt;
  return code.word_at(*start - 4) == kPushSlotAddress ? 2 : 0;
}

}  // namespace prof::elf
