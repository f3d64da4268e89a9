#include "preload/handler/foreign_stacks.h"

#include "preload/handler/code_ranges.h"
#include "preload/handler/machine.h"
#include "preload/handler/memory.h"
#include "preload/handler/stack_copy.h"

namespace prof {
namespace {

using shared::kMinPageBytes;

constexpr uint64_t kWordBytes = sizeof(uint64_t);
// A prologue saves this many registers just below its return address.
constexpr size_t kSavedWords = 7;
// A routine that switches stacks may store the link just above the return address of its call.
constexpr size_t kStoredWords = 3;
// Go before 1.21 leaves its stack with a link to the far end of the calling frame.
constexpr uint64_t kBytesBelowLink = 1024;
// A copy ends among return addresses if there is one in this many of its last words.
constexpr size_t kTailWords = 1024;
constexpr size_t kMostOwnWords = (64 << 10) / kWordBytes;
constexpr uint64_t kLargestFrameBytes = 1 << 20;

enum class Target : uint8_t { no_stack, stack, frame_record };

Target examine(uint64_t link) {
  uint64_t words[kSavedWords + 1] = {};
  peek_at_memory(reinterpret_cast<char*>(words), link, sizeof words);
  if (words[0] - link - 1 < kLargestFrameBytes && looks_like_code(words[1])) return Target::frame_record;
  for (const uint64_t word : words) {
    if (looks_like_code(word)) return Target::stack;
  }
  return Target::no_stack;
}

bool ends_among_return_addresses(const char* start, uint64_t size) {
  const auto* words = reinterpret_cast<const uint64_t*>(start);
  const uint64_t count = size / kWordBytes;
  for (uint64_t i = count; i-- > 0 && count - i <= kTailWords;) {
    if (looks_like_code(words[i])) return true;
  }
  return false;
}

}  // namespace

// Each costs two system calls to examine.
struct ForeignStacks::Candidates {
  static constexpr uint32_t kMost = 24;

  uint64_t links[kMost];
  uint32_t count = 0;

  void add(uint64_t link) {
    for (uint32_t i = 0; i < count; ++i) {
      if (links[i] == link) return;
    }
    if (count < kMost) links[count++] = link;
  }
};

ForeignStacks::ForeignStacks(const StackMirror& own, const shared::SampleRecord& record, std::span<char> out)
    : own_(own), record_(record), out_(out), copies_(reinterpret_cast<Copy*>(own.scratch)) {
  static_assert(shared::kMaxForeignStacks * sizeof(Copy) <= kScratchBytes);
}

void ForeignStacks::copy_from(uint64_t sp, ForeignExtent extent) { copy(sp, kRedZoneBytes, extent); }

void ForeignStacks::copy(uint64_t address, uint64_t bytes_below, ForeignExtent extent) {
  if (count_ == shared::kMaxForeignStacks || out_.size() - used_ <= sizeof(shared::ForeignStack)) return;
  char* bytes = out_.data() + used_ + sizeof(shared::ForeignStack);
  uint64_t start = round_down(address - bytes_below, kWordBytes);
  uint64_t most = round_down(out_.size() - used_ - sizeof(shared::ForeignStack), kWordBytes);
  for (uint32_t i = 0; i < count_; ++i) {
    if (copies_[i].start > address && copies_[i].start - start < most) most = copies_[i].start - start;
  }
  uint64_t size = 0;
  while (size < most) {
    const uint64_t wanted = most - size < extent.bytes ? most - size : round_down(extent.bytes, kWordBytes);
    const uint64_t read = read_memory(bytes + size, start + size, wanted, Expect::anything);
    size += round_down(read, kWordBytes);
    if (size == 0 && start < round_down(address, kMinPageBytes)) {  // it began in a guard page
      start = round_down(address, kMinPageBytes);
    } else if (read == 0 || read < wanted || !extent.grows || !ends_among_return_addresses(bytes, size)) {
      break;
    }
  }
  if (size == 0) return;
  *reinterpret_cast<shared::ForeignStack*>(out_.data() + used_) = {start, size};
  copies_[count_++] = {start, start + size, bytes};
  used_ += sizeof(shared::ForeignStack) + size;
}

bool ForeignStacks::may_be_link(uint64_t word) const {
  constexpr uint64_t kLowest = 64 << 10;
  constexpr uint64_t kHighest = uint64_t{1} << 48;
  if (word % kWordBytes != 0 || word < kLowest || word >= kHighest || own_.extent.contains(word))
    return false;
  for (uint32_t i = count_; i-- > 0;) {
    if (word >= copies_[i].start && word < copies_[i].end) return false;
  }
  return !looks_like_code(word);
}

// The first function that uses the link's register saves it, so the outer frames come first. If none did, the
// link is in the inner frames or still in the register.
void ForeignStacks::follow(Words words, bool with_registers, ForeignExtent extent) {
  Candidates candidates;
  const auto consider = [&](uint64_t word) {
    if (may_be_link(word)) candidates.add(word);
  };
  const auto consider_beside = [&](size_t index) {
    if (!looks_like_code(words[index])) return;
    for (size_t step = 1; step <= kSavedWords && step <= index; ++step) consider(words[index - step]);
    for (size_t step = 1; step <= kStoredWords && index + step < words.size(); ++step)
      consider(words[index + step]);
  };
  if (with_registers) consider(record_.registers[shared::kFramePointerRegister]);
  size_t outer = words.size();
  while (outer > 0 && candidates.count < Candidates::kMost / 2) consider_beside(--outer);
  for (int number = 0; with_registers && number < shared::kRegisterCount; ++number) {
    if ((shared::kCalleeSavedRegisters >> number & 1) != 0) consider(record_.registers[number]);
  }
  for (size_t inner = 0; inner < outer && candidates.count < Candidates::kMost; ++inner)
    consider_beside(inner);

  for (uint32_t i = 0; i < candidates.count; ++i) {
    const uint64_t link = candidates.links[i];
    const Target target = may_be_link(link) ? examine(link) : Target::no_stack;
    if (target != Target::no_stack) copy(link, kBytesBelowLink, extent);
    if (target == Target::frame_record) return;
  }
}

void ForeignStacks::follow_links(ForeignExtent extent) {
  for (uint32_t i = 0; i < count_; ++i) follow(copies_[i].words(), i == 0, extent);
}

void ForeignStacks::follow_links_from_own_stack(ForeignExtent extent) {
  const uint64_t start = record_.image_start > own_.valid_from ? record_.image_start : own_.valid_from;
  if (start >= own_.extent.high) return;
  const Words words(to_pointer<const uint64_t>(start + own_.distance),
                    (own_.extent.high - start) / kWordBytes);
  follow(words.size() > kMostOwnWords ? words.last(kMostOwnWords) : words, true, extent);
}

uint64_t ForeignStacks::way_back() const {
  uint64_t lowest = find_way_back(own_, record_.registers, own_.extent.high);
  for (uint32_t i = 0; i < count_; ++i) lowest = find_way_back(own_, copies_[i].words(), lowest);
  return lowest;
}

}  // namespace prof
