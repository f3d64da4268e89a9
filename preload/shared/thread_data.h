// What the library keeps for a thread in private memory, and the collector reads there while the thread
// waits.
#pragma once

#include <cstdint>

#include "preload/shared/labels.h"

namespace prof::shared {

// How libc knows the thread.
struct ThreadIdentity {
  uint64_t self;         // from pthread_self
  uint64_t dtv_pointer;  // the word that points to its table of TLS blocks
  uint64_t key_value;    // of `key`
  uint32_t key;          // a pthread key of ours
  uint32_t is_musl;

  bool operator==(const ThreadIdentity&) const = default;
};

struct ThreadData {
  ThreadIdentity identity;
  LabelTable labels;
};

}  // namespace prof::shared
