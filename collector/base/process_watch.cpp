#include "collector/base/process_watch.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "collector/base/proc.h"
#include "collector/base/units.h"
#include "preload/shared/kernel_abi.h"

namespace prof::inline base {
namespace {

// As proc(5) numbers them.
constexpr int kFlagsField = 9;
constexpr int kPendingField = 31;
constexpr int kExitCodeField = 52;

// The first version of struct pidfd_info, and PIDFD_GET_INFO.
struct PidfdInfo {
  static constexpr uint64_t kExit = 1 << 3;

  uint64_t mask = kExit;
  uint64_t cgroup = 0;
  std::array<uint32_t, 11> ids{};
  int32_t exit_code = 0;
};
constexpr unsigned long kGetPidfdInfo = _IOWR(0xff, 11, PidfdInfo);

// 0 if it is missing.
uint64_t stat_field(std::string_view stat, int field) {
  stat = stat.substr(0, stat.find_last_not_of('\n') + 1);
  stat.remove_prefix(stat.rfind(')') + 1);
  for (int skipped = 2; skipped < field; ++skipped) take_field(stat, ' ');
  uint64_t number = 0;
  parse_number(take_field(stat, ' '), number);
  return number;
}

}  // namespace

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
  constexpr uint64_t kKilledFlag = 0x400;  // PF_SIGNALED
  const std::string stat = read_process_file(pid_, "stat");
  // The kernel turns a fatal signal into SIGKILL as it is sent.
  return (stat_field(stat, kFlagsField) & kKilledFlag) != 0 ||
         (stat_field(stat, kPendingField) & (1U << (SIGKILL - 1))) != 0 || ended();
}

std::optional<int> ProcessWatch::wait_status() const {
  constexpr uint64_t kExitingFlag = 0x4;  // PF_EXITING
  if (ended_before_) return std::nullopt;
  const std::string stat = read_process_file(pid_, "stat");
  // The field is also 0 for one who may not see it. Once the process is reaped, the pid may be another's.
  if (const uint64_t status = stat_field(stat, kExitCodeField);
      status != 0 && (stat_field(stat, kFlagsField) & kExitingFlag) != 0 &&
      (!pidfd_ || syscall(SYS_pidfd_send_signal, pidfd_.get(), 0, nullptr, 0) == 0)) {
    return static_cast<int>(status);
  }
  PidfdInfo info;
  if (!pidfd_ || ioctl(pidfd_.get(), kGetPidfdInfo, &info) != 0 || (info.mask & PidfdInfo::kExit) == 0)
    return std::nullopt;
  return info.exit_code;
}

void ProcessWatch::send_signal(int signal) const {
  if (pidfd_) {
    syscall(SYS_pidfd_send_signal, pidfd_.get(), signal, nullptr, 0);
  } else if (!ended_before_) {
    kill(pid_, signal);
  }
}

}  // namespace prof::inline base
