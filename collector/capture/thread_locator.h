// A slot's pid and tid are only what the program says, in its own pid namespace. Before the collector acts on
// a thread from outside, it finds the thread's ids in its own namespace and checks that it is in the
// recording.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "collector/capture/thread_status.h"

namespace prof::capture {

struct ThreadClaim {
  pid_t pid = 0;  // these two as the slot gives them
  pid_t tid = 0;
  pid_t joined_pid = 0;       // from SO_PEERCRED; 0 for a fork in our pid namespace
  uint64_t region_inode = 0;  // a fork must map this memfd
  pid_t outer_tid = 0;        // in our pid namespace; 0 if unknown
};

std::optional<ThreadAddress> locate_thread(const ThreadClaim& claim);

}  // namespace prof::capture
