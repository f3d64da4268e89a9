#include "collector/capture/clocks/thread_locator.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <fstream>

#include "collector/capture/clocks/thread_status.h"

namespace prof {
namespace {

// The thread's id in its own pid namespace, or 0.
pid_t innermost_tid(const ThreadAddress& thread) {
  return read_thread_status(thread).value_or(ThreadStatus{}).inner_tid;
}

bool maps_region(const ThreadAddress& thread, uint64_t inode) {
  const std::string inode_field = fmt::format(" {} ", inode);
  std::ifstream maps(thread.proc_path("maps"));
  for (std::string line; std::getline(maps, line);) {
    const size_t path = line.find('/');
    if (path != std::string::npos && line.find(inode_field) < path && line.compare(path, 7, "/memfd:") == 0) {
      return true;
    }
  }
  return false;
}

std::optional<ThreadAddress> find_in_other_namespace(pid_t pid, pid_t inner_tid) {
  for (const pid_t tid : list_threads(pid)) {
    if (innermost_tid({pid, tid}) == inner_tid) return ThreadAddress{pid, tid};
  }
  return std::nullopt;
}

}  // namespace

bool ThreadAddress::exists() const { return tgkill(pid, tid, 0) == 0 || errno == EPERM; }

std::string ThreadAddress::proc_path(const char* file) const {
  return fmt::format("/proc/{}/task/{}/{}", pid, tid, file);
}

std::optional<ThreadAddress> locate_thread(const ThreadClaim& claim) {
  if (claim.pid <= 0 || claim.tid <= 0) return std::nullopt;
  if (claim.joined_pid > 0 && claim.joined_pid != claim.pid) {
    return find_in_other_namespace(claim.joined_pid, claim.tid);
  }
  const ThreadAddress thread{claim.pid, claim.tid};
  if (!thread.exists()) return std::nullopt;
  if (claim.joined_pid > 0) return thread;
  if (maps_region(thread, claim.region_inode) && innermost_tid(thread) == claim.tid) return thread;
  return std::nullopt;
}

}  // namespace prof
