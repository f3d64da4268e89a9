// The process's sampled blocks by address, so that a free can tell whether it matters. It takes no lock, so a
// signal or a fork may come at any point. An address has one owner at a time, which the allocator orders.
#pragma once

#include <atomic>
#include <cstdint>

namespace prof::heap {

struct LiveBlock {
  static constexpr uint64_t kEmpty = 0;
  static constexpr uint64_t kHeld = 1;

  // A release store of kEmpty pairs with the acquire of the thread that holds the entry next. Any other
  // value is the address inverted, which no leak checker or garbage collector takes for a pointer.
  std::atomic<uint64_t> key;
  uint64_t serial;
  LiveBlock* next;  // entries never leave their chain, which is why no lock is needed
};

inline constexpr uint32_t kBucketBits = 16;
inline uint32_t bucket_of(uint64_t address) { return address * 0x9e3779b97f4a7c15 >> (64 - kBucketBits); }

// How many blocks each chain has, or more. Most frees read nothing else.
[[gnu::visibility("hidden")]] extern std::atomic<uint8_t> g_block_counts[1 << kBucketBits];

inline bool may_be_live(uint64_t address) {
  return g_block_counts[bucket_of(address)].load(std::memory_order_relaxed) != 0;
}

// False if there is no memory for it.
bool create_live_blocks();
// A fork starts with none, and has no table until this call. So one that we did not see stays without.
void renew_live_blocks();
bool has_live_blocks();

// Each gives an entry that nobody else can find or take, or null. The second needs no block at the address.
LiveBlock* hold_block(uint64_t address);
LiveBlock* hold_new_entry(uint64_t address);
// These two end the holding.
void enter_block(LiveBlock& entry, uint64_t address);
void drop_entry(LiveBlock& entry);

}  // namespace prof::heap
