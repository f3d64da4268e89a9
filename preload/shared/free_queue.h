// The frees of sampled heap blocks, from all threads of an image and its forks to the collector.
//
// A free must never be lost, or its block would seem leaked. So a block is sampled only while there is a
// place for its free: no more than most_blocks() may have been admitted and not yet retired. A writer then
// needs no ring of its own, and never has to look at the reader.
#pragma once

#include <atomic>
#include <cstdint>

#include "preload/shared/cpu.h"

namespace prof::shared {

inline constexpr uint32_t kMaxFreePlaces = 2 << 20;

// Why a heap sample is missing.
enum class HeapLoss : uint32_t { no_room, unsampled_thread };
inline constexpr uint32_t kHeapLosses = 2;

struct FreeQueueHeader {
  std::atomic<uint64_t> admitted;  // each block's serial number is the count with it
  // Frees begun. A writer's release pairs with the collector's acquire: the samples of the blocks freed
  // before are then in their rings.
  std::atomic<uint64_t> head;
  // Blocks whose free has been read, or whose process has ended. The collector's release store pairs with the
  // acquire load before an admission, so their places are empty again.
  alignas(64) std::atomic<uint64_t> retired;
  alignas(64) std::atomic<uint64_t> lost_samples[kHeapLosses];
  std::atomic<uint64_t> lost_bytes;  // about what those stood for
};

struct FreePlace {
  // 0 while it is empty. The writer's release store publishes the time to the collector's acquire load.
  std::atomic<uint64_t> serial;
  std::atomic<int64_t> time_ns;
};

struct FreeQueue {
  FreeQueueHeader* header = nullptr;
  uint32_t place_count = 0;  // a power of two

  static constexpr uint64_t bytes_for(uint32_t places) {
    return places != 0 ? kMaxPageBytes + places * sizeof(FreePlace) : 0;
  }
  // The other half of the places is for the collector to give back, and for threads that are admitted at
  // once.
  uint64_t most_blocks() const { return place_count / 2; }
  FreePlace& place(uint64_t position) const {
    return reinterpret_cast<FreePlace*>(reinterpret_cast<char*>(header) +
                                        kMaxPageBytes)[position & (place_count - 1)];
  }

  uint64_t unretired_blocks() const {
    const uint64_t retired = header->retired.load(std::memory_order_acquire);
    return header->admitted.load(std::memory_order_relaxed) - retired;
  }
  uint64_t admit() const { return header->admitted.fetch_add(1, std::memory_order_relaxed) + 1; }
  void push(uint64_t serial, int64_t time_ns) const {
    FreePlace& next = place(header->head.fetch_add(1, std::memory_order_acq_rel));
    next.time_ns.store(time_ns, std::memory_order_relaxed);
    next.serial.store(serial, std::memory_order_release);
  }
};

}  // namespace prof::shared
