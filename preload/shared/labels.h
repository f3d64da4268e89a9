// Labels as prof.h keeps them. Each entry has two buffers: an update fills the idle one and then counts up
// the version, so a reader that interrupts it sees the previous label, whole.
#pragma once

#include <atomic>
#include <cstdint>

namespace prof::shared {

inline constexpr uint32_t kMaxLabels = 8;  // for a thread, and as many again for the process

struct alignas(8) Label {
  char key[32];  // both end in NUL; an empty key marks a free entry
  char value[96];
};

struct LabelEntry {
  // The writer's release store pairs with a reader's acquire load. The label is buffers[version & 1].
  std::atomic<uint64_t> version;
  Label buffers[2];
};

struct LabelTable {
  std::atomic<uint32_t> size;  // entries ever used
  LabelEntry entries[kMaxLabels];
};

}  // namespace prof::shared
