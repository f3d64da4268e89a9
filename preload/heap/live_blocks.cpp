#include "preload/heap/live_blocks.h"

#include "preload/handler/state.h"
#include "preload/process/resources.h"

namespace prof::heap {
namespace {

// Entries come in slabs, since even untouched memory counts against RLIMIT_DATA. Each chain keeps the
// greatest length that it has had, so there are more of them than live blocks.
constexpr uint64_t kEntriesPerSlab = 8192;
constexpr uint64_t kMostSlabs = 2 * shared::kMaxFreePlaces / kEntriesPerSlab;

// The release that links an entry or a slab pairs with the acquire load of it.
struct Table {
  bool is_ours;
  std::atomic<uint64_t> entries_used;
  std::atomic<LiveBlock*> slabs[kMostSlabs];
  std::atomic<LiveBlock*> chains[1 << kBucketBits];
};

Table* g_table;

LiveBlock* new_entry() {
  constexpr uint64_t kSlabBytes = kEntriesPerSlab * sizeof(LiveBlock);
  const uint64_t index = g_table->entries_used.fetch_add(1, std::memory_order_relaxed);
  if (index / kEntriesPerSlab >= kMostSlabs) return nullptr;
  std::atomic<LiveBlock*>& place = g_table->slabs[index / kEntriesPerSlab];
  LiveBlock* slab = place.load(std::memory_order_acquire);
  if (slab == nullptr) {
    auto* const fresh = reinterpret_cast<LiveBlock*>(map_sparse_memory(kSlabBytes));
    if (fresh == nullptr) return nullptr;
    if (place.compare_exchange_strong(slab, fresh, std::memory_order_acq_rel))
      return fresh + index % kEntriesPerSlab;
    sys(SYS_munmap, fresh, kSlabBytes);
  }
  return slab + index % kEntriesPerSlab;
}

// A count that has reached the top stays there.
void change_count(uint64_t address, int change) {
  std::atomic<uint8_t>& count = g_block_counts[bucket_of(address)];
  uint8_t before = count.load(std::memory_order_relaxed);
  while (before != UINT8_MAX && !count.compare_exchange_weak(before, static_cast<uint8_t>(before + change),
                                                             std::memory_order_relaxed)) {
  }
}

LiveBlock* hold_in_chain(uint32_t bucket, uint64_t key) {
  for (LiveBlock* entry = g_table->chains[bucket].load(std::memory_order_acquire); entry != nullptr;
       entry = entry->next) {
    uint64_t found = entry->key.load(std::memory_order_relaxed);
    if (found == key &&
        entry->key.compare_exchange_strong(found, LiveBlock::kHeld, std::memory_order_acquire))
      return entry;
  }
  return nullptr;
}

}  // namespace

PROF_LARGE std::atomic<uint8_t> g_block_counts[1 << kBucketBits]{};

bool create_live_blocks() {
  g_table = reinterpret_cast<Table*>(map_sparse_memory(sizeof(Table)));
  if (g_table == nullptr) return false;
  sys(SYS_madvise, g_table, sizeof(Table), MADV_WIPEONFORK);
  g_table->is_ours = true;
  return true;
}

void renew_live_blocks() {
  if (g_table->is_ours)
    __builtin_memset(static_cast<void*>(g_table), 0, sizeof(Table));  // the kernel has not
  g_table->is_ours = true;
}

bool has_live_blocks() { return g_table->is_ours; }

LiveBlock* hold_block(uint64_t address) {
  if (~address <= LiveBlock::kHeld || !may_be_live(address)) return nullptr;
  LiveBlock* entry = hold_in_chain(bucket_of(address), ~address);
  if (entry != nullptr) change_count(address, -1);
  return entry;
}

LiveBlock* hold_new_entry(uint64_t address) {
  if (LiveBlock* empty = hold_in_chain(bucket_of(address), LiveBlock::kEmpty)) return empty;
  LiveBlock* entry = new_entry();
  if (entry == nullptr) return nullptr;
  entry->key.store(LiveBlock::kHeld, std::memory_order_relaxed);
  std::atomic<LiveBlock*>& chain = g_table->chains[bucket_of(address)];
  entry->next = chain.load(std::memory_order_relaxed);
  while (!chain.compare_exchange_weak(entry->next, entry, std::memory_order_release,
                                      std::memory_order_relaxed)) {
  }
  return entry;
}

void enter_block(LiveBlock& entry, uint64_t address) {
  change_count(address, 1);
  entry.key.store(~address, std::memory_order_release);
}

void drop_entry(LiveBlock& entry) { entry.key.store(LiveBlock::kEmpty, std::memory_order_release); }

}  // namespace prof::heap
