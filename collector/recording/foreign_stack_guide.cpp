#include "collector/recording/foreign_stack_guide.h"

#include <algorithm>

namespace prof::recording {
namespace {

// A frame that overruns a copy ends within this distance. Any other address lies on another stack.
constexpr uint64_t kLargestForeignFrameBytes = 1 << 20;
// A stack that leads back to the thread's own may yet grow another link, which a coroutine's hardly will.
constexpr uint32_t kSamplesBeforeGivingUp = 256;

}  // namespace

void ForeignStackGuide::review(shared::ThreadSlot& slot, const unwinding::Snapshot& snapshot,
                               const unwinding::CallStack& calls) {
  const bool on_own_stack = snapshot.stack.holds(snapshot.registers.sp());
  // In generated code, a missing word is more likely a wrong guess.
  if (calls.truncation == unwinding::Truncation::stack_not_copied && calls.beyond_gap == 0) {
    if (snapshot.stack.holds(calls.lacked_address.value)) return;  // the outline lacked it
    for (const unwinding::MemorySpan& copy : snapshot.foreign_stacks) {
      if (calls.lacked_address.value - copy.end() + 8 < kLargestForeignFrameBytes &&
          ask_for_more(slot, copy.bytes.size()))
        return;
    }
    if (on_own_stack) samples_without_own_link_ = 0;
    return add_flag(slot, on_own_stack ? shared::kLinksFromOwnStack : shared::kLinksFromForeignStack);
  }
  if (on_own_stack) return review_own_links(slot, snapshot, calls);
  if (snapshot.foreign_stacks.empty() || (flags_ & shared::kLinksFromForeignStack) != 0) return;

  // A frame's stack pointer may lie just past the end of its callee's copy.
  const unwinding::MemorySpan& first = snapshot.foreign_stacks[0];
  const bool is_complete = calls.truncation == unwinding::Truncation::none;
  for (size_t index = calls.checkpoints.size() - 1; is_complete && index-- > 0;) {
    const unwinding::WalkCheckpoint& frame = calls.checkpoints[index];
    // The handler always looks for the stack that a signal interrupted.
    if (frame.interrupted) return;
    if (snapshot.stack.holds(frame.sp - 1)) break;
    if (frame.sp - first.start.value > first.bytes.size())
      return add_flag(slot, shared::kLinksFromForeignStack);
    // The copy grew by itself, which it does only while the handler looks for links.
    if (frame.sp - first.start.value > asked_bytes_) ask_for_more(slot, asked_bytes_);
  }
  const bool is_coroutine = is_complete && first.holds(calls.checkpoints[0].sp - 1);
  if (is_coroutine || ++samples_without_link_ == kSamplesBeforeGivingUp)
    add_flag(slot, shared::kNoLinksSoFar);
}

// A sample in the middle of a longjmp looks as though it had missed a link, and the search is costly.
void ForeignStackGuide::review_own_links(shared::ThreadSlot& slot, const unwinding::Snapshot& snapshot,
                                         const unwinding::CallStack& calls) {
  if ((flags_ & shared::kLinksFromOwnStack) == 0 || has_own_links_) return;
  const auto is_foreign = [&](const unwinding::WalkCheckpoint& frame) {
    return !snapshot.stack.holds(frame.sp - 1);
  };
  has_own_links_ = std::ranges::any_of(calls.checkpoints, is_foreign);
  if (!has_own_links_ && ++samples_without_own_link_ == kSamplesBeforeGivingUp)
    slot.link_flags.store(flags_ &= ~shared::kLinksFromOwnStack, std::memory_order_relaxed);
}

// False if the copy ended for another reason than its limit.
bool ForeignStackGuide::ask_for_more(shared::ThreadSlot& slot, size_t copied_bytes) {
  const size_t least = copied_bytes + shared::kMinPageBytes;
  if (least < shared::kDefaultForeignBytes || least >= shared::kMaxForeignBytes) return false;
  // The samples of one drain were all cut at the size that was asked for before it.
  if (least >= asked_bytes_) {
    asked_bytes_ = std::min(2 * asked_bytes_, shared::kMaxForeignBytes);
    slot.foreign_bytes.store(asked_bytes_, std::memory_order_relaxed);
  }
  return true;
}

void ForeignStackGuide::add_flag(shared::ThreadSlot& slot, shared::LinkFlags flag) {
  if ((flags_ & flag) == 0) slot.link_flags.store(flags_ |= flag, std::memory_order_relaxed);
}

}  // namespace prof::recording
