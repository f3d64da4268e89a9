#include "preload/handler/stack_copy.h"

#include <sys/resource.h>
#include <sys/uio.h>

#include <cerrno>

#include "preload/handler/machine.h"

namespace prof {
namespace {

using shared::kBlockBytes;
using shared::kPageBytes;

// The kernel maps nothing else this close below the main stack's top.
constexpr uint64_t kMainStackGapBytes = 128 << 20;

// A word that points far below every stack pointer seen is more likely the stack's limit than a frame, and
// following it would cost a comparison of the whole stack in each sample.
constexpr uint64_t kWayBackReachBytes = 1 << 20;

long read_own_memory(uint64_t address, uint64_t size, char* out) {
  const iovec to = {out, size};
  const iovec from = {to_pointer(address), size};
  const long result = sys(SYS_process_vm_readv, g_process.pid, &to, 1, &from, 1, 0);
  // A main thread that has ended has no memory.
  return result != -ESRCH ? result : sys(SYS_process_vm_readv, sys(SYS_gettid), &to, 1, &from, 1, 0);
}

bool covers(const StackMirror& stack, uint64_t sp) {
  return sp < stack.readable.high && sp >= stack.readable.low + kRedZoneBytes &&
         sp >= stack.floor + kRedZoneBytes;
}

}  // namespace

void refresh_stack_limit(StackMirror& stack) {
  rlimit limit{};
  if (sys(SYS_prlimit64, 0, RLIMIT_STACK, nullptr, &limit) < 0) return;
  const uint64_t size = limit.rlim_cur < kMainStackGapBytes ? limit.rlim_cur : kMainStackGapBytes;
  stack.readable.low = round_up(stack.grows_from - size, kPageBytes);
}

bool is_on_own_stack(StackMirror& stack, uint64_t sp) {
  if (stack.grows_from != 0 && sp > stack.floor && sp < stack.readable.low) refresh_stack_limit(stack);
  if (!covers(stack, sp)) return false;
  if (sp < stack.deepest) stack.deepest = sp;
  return true;
}

bool is_too_deep(const StackMirror& stack, uint64_t sp) {
  const uint64_t bottom = stack.grows_from != 0 ? stack.grows_from - kMainStackGapBytes : stack.readable.low;
  return sp >= bottom && sp < stack.floor + kRedZoneBytes;
}

void copy_foreign_stack(uint64_t sp, uint64_t limit, char* out, shared::SampleRecord& record) {
  uint64_t start = round_down(sp - kRedZoneBytes, sizeof(uint64_t));
  long size = read_own_memory(start, limit, out);
  if (size <= 0 && start < round_down(sp, kPageBytes)) {  // the red zone lies in a guard page
    start = round_down(sp, kPageBytes);
    size = read_own_memory(start, limit, out);
  }
  record.foreign_start = start;
  record.foreign_bytes = size > 0 ? static_cast<uint32_t>(round_down(size, sizeof(uint64_t))) : 0;
}

uint64_t find_way_back(const StackMirror& stack, const shared::SampleRecord& record, const char* foreign) {
  const uint64_t reach = stack.deepest > kWayBackReachBytes ? stack.deepest - kWayBackReachBytes : 0;
  uint64_t lowest = stack.readable.high;
  const auto consider = [&](uint64_t word) {
    if (word - reach < lowest - reach && covers(stack, word)) lowest = word;
  };
  for (const uint64_t word : record.registers) consider(word);
  const auto* words = reinterpret_cast<const uint64_t*>(foreign);
  for (uint64_t i = 0; i < record.foreign_bytes / sizeof(uint64_t); ++i) consider(words[i]);
  return lowest;
}

bool copy_changed_blocks(StackMirror& stack, uint64_t start, shared::StackBlock* out, uint64_t capacity,
                         shared::SampleRecord& record) {
  record.block_count = 0;
  for (uint64_t next = stack.readable.high; next > start;) {
    const uint64_t compare_from = stack.valid_from > start ? stack.valid_from : start;
    const uint64_t changed = find_changed_block(compare_from, next, stack.distance);
    if (changed == 0 && compare_from == start) break;
    next = changed != 0 ? changed : stack.valid_from - kBlockBytes;
    if (record.block_count == capacity) return false;
    // Another thread may be writing to this stack, so the ring is filled from the mirror, not beside it.
    char* mirrored = to_pointer(next + stack.distance);
    __builtin_memcpy(mirrored, to_pointer(next), kBlockBytes);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    shared::StackBlock& block = out[record.block_count++];
    block.address = next;
    __builtin_memcpy(block.bytes, mirrored, kBlockBytes);
    if (next < stack.valid_from) stack.valid_from = next;
  }
  return true;
}

}  // namespace prof
