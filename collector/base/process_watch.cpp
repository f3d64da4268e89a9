#include "collector/base/process_watch.h"

#include <poll.h>
#include <sys/syscall.h>

#include <cerrno>
#include <csignal>

#include "preload/shared/kernel_abi.h"

namespace prof::inline base {

ProcessWatch::ProcessWatch(pid_t pid) : pid_(pid), pidfd_(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))) {
  ended_before_ = pid <= 0 || (!pidfd_ && errno == ESRCH);
}

bool ProcessWatch::ended() const {
  if (ended_before_) return true;
  if (!pidfd_) return kill(pid_, 0) != 0 && errno == ESRCH;
  pollfd state{pidfd_.get(), POLLIN, 0};
  return poll(&state, 1, 0) > 0;
}

void ProcessWatch::send_signal(int signal) const {
  if (pidfd_) {
    syscall(SYS_pidfd_send_signal, pidfd_.get(), signal, nullptr, 0);
  } else if (!ended_before_) {
    kill(pid_, signal);
  }
}

}  // namespace prof::inline base
