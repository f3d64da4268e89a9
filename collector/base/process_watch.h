#pragma once

#include <sys/types.h>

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
  void send_signal(int signal) const;

 private:
  pid_t pid_;
  Descriptor pidfd_;
  bool ended_before_ = false;
};

}  // namespace prof::inline base
