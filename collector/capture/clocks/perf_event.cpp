#include "collector/capture/clocks/perf_event.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstring>

#include "collector/capture/trial.h"

namespace prof::capture {
namespace {

int open_perf_event(pid_t tid, int64_t period_ns) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_TASK_CLOCK;
  attributes.sample_period = static_cast<uint64_t>(period_ns);
  attributes.disabled = 1;
  attributes.exclude_kernel = 1;  // a signal raised in a system call would interrupt it
  attributes.exclude_hv = 1;
  attributes.remove_on_exec = 1;
  return static_cast<int>(syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC));
}

int try_perf_event() {
  syscall(SYS_close_range, 0, ~0U, 0);  // so that the trial keeps no inherited pipe open
  return open_perf_event(0, 1'000'000) >= 0 ? 0 : errno;
}

std::string explain_probe_status(int status) {
  if (!WIFEXITED(status)) return "a seccomp filter forbids perf events";
  switch (WEXITSTATUS(status)) {
    case 0:
      return "";
    case EACCES:
      return "kernel.perf_event_paranoid or a security module forbids perf events";
    case EPERM:
      return "perf events are forbidden here, as in most containers";
    case EINVAL:
    case E2BIG:
      return "the task clock needs Linux 5.13 or later";
    default:
      return std::string("perf events are unavailable: ") + std::strerror(WEXITSTATUS(status));
  }
}

}  // namespace

Descriptor open_task_clock(pid_t tid, int64_t period_ns, int signal) {
  Descriptor clock(open_perf_event(tid, period_ns));
  const f_owner_ex owner{F_OWNER_TID, tid};
  if (!clock || fcntl(clock.get(), F_SETOWN_EX, &owner) != 0 || fcntl(clock.get(), F_SETSIG, signal) != 0 ||
      fcntl(clock.get(), F_SETFL, O_ASYNC) != 0) {
    return {};
  }
  return clock;
}

bool enable_task_clock(const Descriptor& clock) { return ioctl(clock.get(), PERF_EVENT_IOC_ENABLE, 0) == 0; }

int64_t read_task_clock(const Descriptor& clock) {
  int64_t count_ns = 0;
  return read(clock.get(), &count_ns, sizeof count_ns) == sizeof count_ns ? count_ns : 0;
}

void set_task_clock_period(const Descriptor& clock, int64_t period_ns) {
  ioctl(clock.get(), PERF_EVENT_IOC_PERIOD, &period_ns);
}

PerfProbe::PerfProbe() : child_(start_trial(try_perf_event)) {
  if (child_ < 0)
    refusal_ = std::string("cannot start a process to try perf events: ") + std::strerror(errno);
}

PerfProbe::~PerfProbe() {
  if (!refusal_) waitpid(child_, nullptr, WNOHANG | __WALL);
}

const std::optional<std::string>& PerfProbe::refusal() {
  if (refusal_) return refusal_;
  int status = 0;
  const pid_t ended = waitpid(child_, &status, WNOHANG | __WALL);
  if (ended > 0) refusal_ = explain_probe_status(status);
  if (ended < 0) refusal_ = "the trial of perf events gave no answer";
  return refusal_;
}

}  // namespace prof::capture
