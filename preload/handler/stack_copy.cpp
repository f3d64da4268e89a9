#include "preload/handler/stack_copy.h"

#include "preload/handler/machine.h"
#include "preload/handler/memory.h"

namespace prof {
namespace {

using shared::kBlockBytes;
using shared::kMinPageBytes;

// A word that points far below every stack pointer seen is more likely the stack's limit than a frame, and
// following it would cost a comparison of the whole stack in each sample.
constexpr uint64_t kWayBackReachBytes = 1 << 20;

bool covers(const StackMirror& stack, uint64_t sp) {
  return sp < stack.extent.high && sp >= stack.extent.low + kRedZoneBytes &&
         sp >= stack.floor + kRedZoneBytes;
}

// Reads [low, high) into the scratch. Gives `low`, or the end of a hole that lies below all the stack ever
// used.
uint64_t read_piece(const StackMirror& stack, uint64_t low, uint64_t high) {
  uint64_t stack_start = low;
  for (uint64_t at = low; at < high;) {
    at += read_memory(stack.scratch + (at - low), at, high - at, Expect::mapped);
    if (at == high) break;
    const uint64_t page_end = round_down(at, kMinPageBytes) + kMinPageBytes;
    const uint64_t hole_end = page_end < high ? page_end : high;
    __builtin_memset(stack.scratch + (at - low), 0, hole_end - at);
    if (hole_end <= stack.deepest) stack_start = hole_end;
    at = hole_end;
  }
  return stack_start;
}

}  // namespace

bool is_on_own_stack(StackMirror& stack, uint64_t sp) {
  if (!covers(stack, sp)) return false;
  // A new frame may have yet to touch its pages. Further down, the stack pointer is being used as a spare
  // register.
  char byte = 0;
  if (sp + kWayBackReachBytes < stack.deepest && read_memory(&byte, sp, 1, Expect::mapped) == 0) return false;
  if (sp < stack.deepest) stack.deepest = sp;
  return true;
}

bool is_too_deep(const StackMirror& stack, uint64_t sp) {
  return sp >= stack.extent.low && sp < stack.floor + kRedZoneBytes;
}

uint64_t find_way_back(const StackMirror& stack, std::span<const uint64_t> words, uint64_t lowest) {
  const uint64_t reach = stack.deepest > kWayBackReachBytes ? stack.deepest - kWayBackReachBytes : 0;
  for (const uint64_t word : words) {
    if (word - reach < lowest - reach && covers(stack, word)) lowest = word;
  }
  return lowest;
}

bool copy_changed_blocks(StackMirror& stack, Access access, shared::StackBlock* out, uint64_t capacity,
                         shared::SampleRecord& record) {
  uint32_t count = 0;
  uint64_t start = record.image_start;
  for (uint64_t next = record.outline_from; next > start;) {
    const uint64_t low = next - start > kScratchBytes ? next - kScratchBytes : start;
    const uint64_t readable = access == Access::direct ? low : read_piece(stack, low, next);
    if (readable != low) record.image_start = start = readable;
    while (next > readable) {
      next -= kBlockBytes;
      const char* block = access == Access::direct ? to_pointer(next) : stack.scratch + (next - low);
      char* mirrored = to_pointer(next + stack.distance);
      if (next >= stack.valid_from && !blocks_differ(block, mirrored)) continue;
      if (count == capacity) return false;
      __builtin_memcpy(mirrored, block, kBlockBytes);
      // The kernel may be writing to this stack, so the ring is filled from the mirror, not beside it.
      std::atomic_signal_fence(std::memory_order_seq_cst);
      out[count].address = next;
      __builtin_memcpy(out[count].bytes, mirrored, kBlockBytes);
      record.block_count = ++count;
      if (next < stack.valid_from) stack.valid_from = next;
    }
  }
  return true;
}

}  // namespace prof
