// Both pass the caller's own pointer on, so that a bad one fails as it would have, and read through it only
// once the kernel has written there. They keep errno, and may run in a signal handler or be cancelled.
#pragma once

#include <sys/wait.h>

#include "preload/process/descendants.h"

namespace prof {

// `wait` takes the place for the status, and gives the pid.
template <class Wait>
pid_t watch_wait(int* status, Wait wait) {
  int own = 0;
  int* const stored = status != nullptr ? status : &own;
  const pid_t pid = wait(stored);
  if (pid > 0) announce_child_end(pid, *stored);
  return pid;
}

// A look that leaves the zombie may be repeated without end. The collector can see that zombie itself.
template <class Wait>
int watch_waitid(siginfo_t* info, int options, Wait wait) {
  siginfo_t own;
  siginfo_t* const stored = info != nullptr ? info : &own;
  const int result = wait(stored);
  if (result != 0 || (options & WNOWAIT) != 0 || stored->si_pid <= 0) return result;
  if (stored->si_code == CLD_EXITED) announce_child_end(stored->si_pid, W_EXITCODE(stored->si_status, 0));
  if (stored->si_code == CLD_KILLED) announce_child_end(stored->si_pid, stored->si_status);
  if (stored->si_code == CLD_DUMPED) announce_child_end(stored->si_pid, stored->si_status | WCOREFLAG);
  return result;
}

}  // namespace prof
