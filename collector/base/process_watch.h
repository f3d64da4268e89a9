#pragma once

#include <sys/types.h>

#include <optional>

#include "collector/base/descriptor.h"

namespace prof::inline base {

// Tells when a process that need not be our child has ended. Where the kernel has no pidfd for us it goes by
// the pid alone, and then a zombie counts as running.
class ProcessWatch {
 public:
  explicit ProcessWatch(pid_t pid);

  // Readable once the process has ended. May be invalid.
  const Descriptor& pidfd() const { return pidfd_; }

  bool ended() const;
  // Also true from the moment that it is killed, though it may take long to get a CPU and free its memory.
  bool is_ending() const;
  // For a process that has ended: its status as from waitpid, if the kernel still tells. /proc does until it
  // is reaped, though not for a status of 0, and from then on the pidfd does, since Linux 6.15.
  std::optional<int> wait_status() const;
  void send_signal(int signal) const;

 private:
  pid_t pid_;
  Descriptor pidfd_;
  bool ended_before_ = false;
};

}  // namespace prof::inline base
