#pragma once

#include <atomic>
#include <cstdint>

#include "preload/shared/labels.h"

namespace prof {

// False if other threads changed the label faster than it could be read.
inline bool copy_label(const shared::LabelEntry& entry, shared::Label& out) {
  constexpr int kAttempts = 200;  // some microseconds; the handler never waits
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const uint64_t version = entry.version.load(std::memory_order_acquire);
    out = entry.buffers[version & 1];
    // Pairs with the writer's fence: had it begun to refill this buffer, the version would differ.
    std::atomic_thread_fence(std::memory_order_acquire);
    if (entry.version.load(std::memory_order_relaxed) == version) return true;
  }
  return false;
}

// Appends the table's labels to out[count].
inline bool copy_labels(const shared::LabelTable& table, shared::Label* out, uint32_t& count) {
  const uint32_t size = table.size.load(std::memory_order_acquire);
  for (uint32_t i = 0; i < size; ++i) {
    if (!copy_label(table.entries[i], out[count])) return false;
    if (out[count].key[0] != '\0') ++count;
  }
  return true;
}

}  // namespace prof
