#include "collector/launch/collector_process.h"

#include <sys/resource.h>
#include <sys/signalfd.h>

#include "collector/base/error.h"
#include "collector/base/output.h"
#include "collector/base/proc.h"

namespace prof::launch {

void reserve_standard_descriptors() {
  Descriptor placeholder;
  do {
    placeholder.release();
    placeholder.reset(open("/dev/null", O_RDWR | O_CLOEXEC));
  } while (placeholder && placeholder.get() <= STDERR_FILENO);
}

void release_inherited_descriptors(std::initializer_list<int> standard) {
  const Descriptor null(open("/dev/null", O_RDWR | O_CLOEXEC));
  for (const int fd : standard) dup2(null.get(), fd);
  for (const int fd : list_proc_folder("/proc/self/fd")) {
    // All of our own close on exec, and none that we inherited does.
    if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0) close(fd);
  }
}

void prepare_to_collect() {
  raise_descriptor_limit();

  // A limit of one byte also stops a core that would be piped to a program; a limit of 0 does not. Where it
  // cannot be set, the filter leaves out all memory. Unlike PR_SET_DUMPABLE, neither hides us from a
  // profiler.
  rlimit limit{};
  getrlimit(RLIMIT_CORE, &limit);
  limit.rlim_cur = limit.rlim_max == 0 ? 0 : 1;
  setrlimit(RLIMIT_CORE, &limit);
  const Descriptor filter(open("/proc/self/coredump_filter", O_WRONLY | O_CLOEXEC));
  if (filter) write_fully(filter.get(), "0");

  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

sigset_t signal_set(const std::vector<int>& signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

SignalQueue::SignalQueue(const std::vector<int>& signals) {
  const sigset_t set = signal_set(signals);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  queue_.reset(signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC));
  if (!queue_) throw system_error("cannot receive signals");
}

std::optional<SignalQueue::Received> SignalQueue::next() const {
  signalfd_siginfo info{};
  if (read(queue_.get(), &info, sizeof info) != sizeof info) return std::nullopt;
  return Received{static_cast<int>(info.ssi_signo), static_cast<pid_t>(info.ssi_pid)};
}

}  // namespace prof::launch
