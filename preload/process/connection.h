#pragma once

#include <sched.h>

#include <cstdint>

#include "preload/process/resources.h"
#include "preload/shared/session.h"

namespace prof {

// Never waits. Gives 0 or -errno.
long send_message(shared::MessageType type, int descriptor = -1);
// The same, with those of the descriptors that come before the first negative one.
long send_file_message(int file, int folder, int system_debug);

// In a new fork, before it takes a slot. In another pid namespace it does not know its pid in the
// collector's, so it sends a message, for which the kernel gives that.
void introduce_fork(int parent_pid);

// False if a program that this thread started could not join.
bool can_reach_collector();

// False in a sandbox with a root of its own, whose libraries the collector cannot open by their paths.
bool shares_system_libraries();
// False where any path may mean another file to the collector.
bool shares_mounts();

// Takes the recording along into another network namespace, where the collector's sockets cannot be seen.
// Make it before the call that enters one. It is idle unless `wanted`.
class NetworkMove {
 public:
  explicit NetworkMove(bool wanted);

  // Whether clone or unshare with these flags needs one. With CLONE_FILES the two sides could not each close
  // its descriptor.
  static constexpr bool is_wanted(uint64_t flags) {
    return (flags & (CLONE_NEWNET | CLONE_FILES)) == CLONE_NEWNET;
  }

  explicit operator bool() const { return static_cast<bool>(connection_); }
  // In the new namespace: opens the sockets there, and hands them to the collector.
  void arrive() const;
  // The same, in a child that will not run the destructor.
  void arrive_and_close() const;

 private:
  ScopedDescriptor connection_;
};

}  // namespace prof
