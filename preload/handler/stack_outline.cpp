#include "preload/handler/stack_outline.h"

#include "preload/handler/memory.h"
#include "preload/handler/system_call.h"

namespace prof {
namespace {

using shared::OutlineWord;

// Words of frames that have returned may survive in the unused parts of new ones. This much above the last
// word that matches is therefore compared in full, so that the unwinder meets a true caller in it.
constexpr uint64_t kMarginBytes = 16 << 10;

struct Batch {
  iovec pieces[kMostPieces];
  uint64_t values[kMostPieces];
};
static_assert(sizeof(Batch) <= kScratchBytes);

// How many of the first words hold their values. `words` is shared memory, and may change meanwhile.
uint32_t count_matches(const OutlineWord* words, uint32_t count, AddressRange allowed, Batch& batch) {
  uint32_t piece_count = 0;
  uint32_t read_count = 0;
  uint64_t piece_end = 0;
  for (uint32_t i = count; i-- > 0;) {
    const uint64_t address = *static_cast<const volatile uint64_t*>(&words[i].address);
    if (address < allowed.low && read_count == 0) continue;
    if (address < allowed.low || address > allowed.high - sizeof(uint64_t)) return 0;
    if (address != piece_end) {
      // It cannot fault, and the kernel would wait for each miss in turn.
      __builtin_prefetch(to_pointer(address), 0, 2);
      batch.pieces[piece_count++] = {to_pointer(address), 0};
    }
    batch.pieces[piece_count - 1].iov_len += sizeof(uint64_t);
    piece_end = address + sizeof(uint64_t);
    ++read_count;
  }
  if (read_count == 0 || !gather_memory(reinterpret_cast<char*>(batch.values), read_count * sizeof(uint64_t),
                                        batch.pieces, piece_count)) {
    return 0;
  }
  uint32_t matches = 0;
  while (matches < read_count && batch.values[read_count - 1 - matches] == words[matches].value) ++matches;
  return matches;
}

uint32_t count_matches_directly(const OutlineWord* words, uint32_t count, AddressRange allowed) {
  for (uint32_t i = 0; i < count; ++i) {
    const uint64_t address = *static_cast<const volatile uint64_t*>(&words[i].address);
    if (address < allowed.low || address > allowed.high - sizeof(uint64_t) ||
        address % sizeof(uint64_t) != 0 || *to_pointer<const uint64_t>(address) != words[i].value) {
      return i;
    }
  }
  return count;
}

}  // namespace

void check_outline(const ThreadState& thread, Access access, uint64_t start, shared::SampleRecord& record) {
  const StackMirror& stack = thread.stack;
  const uint64_t top = stack.extent.high;
  const shared::OutlineHeader header = thread.slot->outline.load(std::memory_order_acquire);
  record.outline_generation = header.generation;
  if (header.word_count > g_process.geometry.outline_capacity() || top - start <= 2 * kMarginBytes) return;

  const bool direct = access == Access::direct;
  uint32_t matched = direct ? count_matches_directly(stack.outline, header.word_count, {start, top}) : 0;
  for (bool all = !direct; all && matched < header.word_count;) {
    const uint32_t left = header.word_count - matched;
    const uint32_t count = left < kMostPieces ? left : kMostPieces;
    const uint32_t matches =
        count_matches(stack.outline + matched, count, {start, top}, *reinterpret_cast<Batch*>(stack.scratch));
    matched += matches;
    all = matches == count;
  }
  if (matched == 0) return;
  const uint64_t from = round_up(stack.outline[matched - 1].address + kMarginBytes, shared::kBlockBytes);
  // Pairs with the collector's fence: had it begun to write other words, the generation would differ.
  std::atomic_thread_fence(std::memory_order_acquire);
  if (thread.slot->outline.load(std::memory_order_relaxed).generation != header.generation) return;
  if (from > start && from >= stack.valid_from && from < top) record.outline_from = from;
}

}  // namespace prof
