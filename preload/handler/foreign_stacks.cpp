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
  const AddressRange resident = find_resident({link, link + sizeof words});
  if (resident.low == link) read_resident(reinterpret_cast<char*>(words), resident);
  const bool is_goroutine_root = words[0] == 0 && g_process.has_go.load(std::memory_order_relaxed);
  if ((words[0] - link - 1 < kLargestFrameBytes || is_goroutine_root) && looks_like_code(words[1]))
    return Target::frame_record;
  for (const uint64_t word : words) {
    if (looks_like_code(word)) return Target::stack;
  }
  return Target::no_stack;
}

// The page below may belong to no mapping, which would hide those above it.
uint64_t start_of_copy_for(uint64_t link) {
  const uint64_t start = link - kBytesBelowLink;
  const uint64_t page = round_down(link, g_process.page_bytes);
  return start >= page || find_resident({start, page}).size() != 0 ? start : page;
}

}  // namespace

// Each costs two system calls to examine.
struct ForeignStacks::Candidates {
  static constexpr uint32_t kMost = 24;

  uint64_t links[kMost];
  uint32_t count;

  void add(uint64_t link) {
    for (uint32_t i = 0; i < count; ++i) {
      if (links[i] == link) return;
    }
    if (count < kMost) links[count++] = link;
  }
};

ForeignStacks::ForeignStacks(const StackMirror& own, const shared::SampleRecord& record, std::span<char> out)
    : own_(own), record_(record), out_(out), copies_(reinterpret_cast<Copy*>(own.scratch)) {
  static_assert(shared::kMaxForeignStacks * sizeof(Copy) + sizeof(Candidates) <= kScratchBytes);
}

uint64_t ForeignStacks::room() const {
  const uint64_t needed = used_ + sizeof(shared::ForeignStack);
  return count_ == shared::kMaxForeignStacks || needed >= out_.size()
             ? 0
             : round_down(out_.size() - needed, kWordBytes);
}

char* ForeignStacks::place_for(uint64_t start) const {
  const bool continues = count_ != 0 && copies_[count_ - 1].end == start;
  return out_.data() + used_ + (continues ? 0 : sizeof(shared::ForeignStack));
}

void ForeignStacks::add(uint64_t start, uint64_t size) {
  size = round_down(size, kWordBytes);
  if (size == 0) return;
  char* bytes = place_for(start);
  if (bytes != out_.data() + used_) copies_[count_++] = {start, start, bytes};
  Copy& last = copies_[count_ - 1];
  last.end += size;
  reinterpret_cast<shared::ForeignStack*>(last.bytes)[-1] = {last.start, last.end - last.start};
  used_ = bytes + size - out_.data();
}

void ForeignStacks::copy_from(uint64_t sp, ForeignExtent extent) {
  const uint64_t wanted = extent.bytes < room() ? extent.bytes : room();
  uint64_t start = round_down(sp - kRedZoneBytes, kWordBytes);
  uint64_t size = read_memory(place_for(start), start, wanted, Expect::anything);
  if (size == 0 && start < round_down(sp, kMinPageBytes)) {  // the red zone lies in a guard page
    start = round_down(sp, kMinPageBytes);
    size = read_memory(place_for(start), start, wanted, Expect::anything);
  }
  add(start, size);
  if (size == extent.bytes && extent.grows && ends_among_return_addresses())
    copy_by_guess(start + size, extent);
}

// The pages of a large frame that were never touched are left out, so one stack may come in several pieces.
void ForeignStacks::copy_by_guess(uint64_t start, ForeignExtent extent) {
  uint64_t next_copy = UINT64_MAX;
  for (uint32_t i = 0; i < count_; ++i) {
    if (copies_[i].start >= start && copies_[i].start < next_copy) next_copy = copies_[i].start;
  }
  for (uint64_t end = start + round_down(extent.bytes, kWordBytes); start < next_copy && room() != 0;) {
    AddressRange piece = find_resident({start, end < next_copy ? end : next_copy});
    if (piece.size() > room()) piece.high = piece.low + room();
    const uint64_t size = read_resident(place_for(piece.low), piece);
    add(piece.low, size);
    if (size == 0 || size < piece.size()) return;
    start = piece.high;
    if (extent.grows && ends_among_return_addresses()) end = start + round_down(extent.bytes, kWordBytes);
    if (start >= end) return;
  }
}

// Most goroutines have a few frames, whose records end with a null link.
void ForeignStacks::copy_linked_stack(uint64_t link, ForeignExtent extent) {
  constexpr uint64_t kShortStackBytes = 3 << 10;
  const uint64_t start = start_of_copy_for(link);
  if (!g_process.has_go.load(std::memory_order_relaxed)) return copy_by_guess(start, extent);
  copy_by_guess(start, {kShortStackBytes});
  if (count_ == 0) return;
  const Copy& last = copies_[count_ - 1];
  for (uint64_t frame = link; frame >= last.start && frame <= last.end - 2 * kWordBytes;) {
    const uint64_t next = last.words()[(frame - last.start) / kWordBytes];
    if (next == 0) return;
    if (next <= frame) break;
    frame = next;
  }
  copy_by_guess(start + kShortStackBytes, extent);
}

bool ForeignStacks::ends_among_return_addresses() const {
  const Words words = copies_[count_ - 1].words();
  for (size_t i = words.size(); i-- > 0 && words.size() - i <= kTailWords;) {
    if (looks_like_code(words[i])) return true;
  }
  return false;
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
  auto& candidates = *reinterpret_cast<Candidates*>(copies_ + shared::kMaxForeignStacks);
  candidates.count = 0;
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
  // A frame record's first word is the likeliest.
  for (size_t index = words.size(); index-- > 1 && candidates.count < Candidates::kMost / 6;) {
    if (looks_like_code(words[index])) consider(words[index - 1]);
  }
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
    if (target != Target::no_stack) copy_linked_stack(link, extent);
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
