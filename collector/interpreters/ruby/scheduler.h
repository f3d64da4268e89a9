#pragma once

#include <cstdint>

#include "preload/shared/interpreters/program_memory.h"

namespace prof::interpreters::ruby {

// Tells whether a thread waits for its turn at the GVL, in which case it is in its Ractor's queue. The
// offsets differ among releases, so they are learnt: the queue is the list that leads from a thread to just
// after the head of the Ractor's list of all threads.
class Scheduler {
 public:
  bool is_awaited(shared::ProgramMemory& memory, uint64_t context, uint64_t futex);

 private:
  // Both are 0 until they are known.
  uint64_t threads_in_ractor_ = 0;
  uint64_t queue_node_in_thread_ = 0;
};

}  // namespace prof::interpreters::ruby
