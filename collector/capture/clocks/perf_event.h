// The system calls behind the task clock: a perf event that counts a thread's time on a CPU, and signals the
// thread at the end of each period that ends in user code.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

#include "collector/base/descriptor.h"

namespace prof {

// Not yet enabled. It ends when the descriptor is closed or the thread calls exec. Empty on failure.
Descriptor open_task_clock(pid_t tid, int64_t period_ns);
bool enable_task_clock(const Descriptor& clock);
// The thread's time on a CPU since the clock was enabled.
int64_t read_task_clock(const Descriptor& clock);
// The period in progress starts again.
void set_task_clock_period(const Descriptor& clock, int64_t period_ns);

// Tries the first event in a child process, for two reasons: a seccomp filter may answer the call by killing
// the caller, and the machine's first event takes some 14 ms, which neither draining nor our exit should wait
// for. The child sends no SIGCHLD, and a plain wait() does not see it.
class PerfProbe {
 public:
  PerfProbe();
  PerfProbe(const PerfProbe&) = delete;
  PerfProbe& operator=(const PerfProbe&) = delete;
  ~PerfProbe();

  // Nothing until the child has ended; then why events are refused, which is empty if they are not.
  const std::optional<std::string>& refusal();

 private:
  pid_t child_ = -1;
  std::optional<std::string> refusal_;
};

}  // namespace prof
