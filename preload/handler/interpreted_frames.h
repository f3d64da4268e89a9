#pragma once

#include <sys/uio.h>

#include <cstdint>

#include "preload/handler/state.h"

namespace prof {

inline bool has_interpreters() {
  return g_process.region->interpreter_count.load(std::memory_order_relaxed) != 0;
}

// Writes the thread's frames in each interpreter that the collector has published, and gives their size. The
// record must then be committed.
uint32_t write_interpreted_frames(ThreadState& thread, iovec out);

}  // namespace prof
