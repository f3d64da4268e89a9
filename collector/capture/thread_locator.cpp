#include "collector/capture/thread_locator.h"

#include "collector/base/process_maps.h"

namespace prof::capture {
namespace {

// The thread's id in its own pid namespace, or 0.
pid_t innermost_tid(const ThreadAddress& thread) {
  return read_thread_status(thread).value_or(ThreadStatus{}).inner_tid;
}

bool maps_region(const ThreadAddress& thread, uint64_t inode) {
  const auto is_region = [&](const MapsEntry& entry) { return entry.is_memfd(inode); };
  return !parse_maps(thread.read_file("maps"), is_region).empty();
}

}  // namespace

std::optional<ThreadAddress> locate_thread(const ThreadClaim& claim) {
  if (claim.pid <= 0 || claim.tid <= 0) return std::nullopt;
  if (claim.joined_pid > 0 && claim.joined_pid != claim.pid) {
    const ThreadAddress thread{claim.joined_pid, claim.outer_tid};
    return innermost_tid(thread) == claim.tid ? std::optional(thread) : std::nullopt;
  }
  const ThreadAddress thread{claim.pid, claim.tid};
  if (!thread.exists()) return std::nullopt;
  if (claim.joined_pid > 0) return thread;
  if (maps_region(thread, claim.region_inode) && innermost_tid(thread) == claim.tid) return thread;
  return std::nullopt;
}

}  // namespace prof::capture
