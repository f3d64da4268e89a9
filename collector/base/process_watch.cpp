#include "collector/base/process_watch.h"

#include <poll.h>
#include <sys/syscall.h>

#include <cerrno>
#include <csignal>

#include "collector/base/proc.h"
#include "collector/base/units.h"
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

bool ProcessWatch::is_ending() const {
  constexpr int kFlagsField = 9;  // as proc(5) numbers them
  constexpr int kPendingField = 31;
  constexpr uint64_t kKilledFlag = 0x400;  // PF_SIGNALED
  const std::string status = read_process_file(pid_, "stat");
  std::string_view rest = std::string_view(status).substr(status.rfind(')') + 1);
  for (int field = 2; field <= kPendingField; ++field) {
    uint64_t bits = 0;
    parse_number(take_field(rest, ' '), bits);
    if (field == kFlagsField && (bits & kKilledFlag) != 0) return true;
    // The kernel turns a fatal signal into SIGKILL as it is sent.
    if (field == kPendingField && (bits & (1U << (SIGKILL - 1))) != 0) return true;
  }
  return ended();
}

void ProcessWatch::send_signal(int signal) const {
  if (pidfd_) {
    syscall(SYS_pidfd_send_signal, pidfd_.get(), signal, nullptr, 0);
  } else if (!ended_before_) {
    kill(pid_, signal);
  }
}

}  // namespace prof::inline base
