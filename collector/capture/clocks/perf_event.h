// The system calls behind the task clock: a perf event that counts a thread's time on a CPU, and signals the
// thread at the end of each period that ends in user code.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

#include "collector/base/descriptor.h"

namespace prof::capture {

// Not yet enabled. It ends when the descriptor is closed or the thread calls exec. Empty on failure.
Descriptor open_task_clock(pid_t tid, int64_t period_ns, int signal);
bool enable_task_clock(const Descriptor& clock);
// The thread's time on a CPU since the clock was enabled.
int64_t read_task_clock(const Descriptor& clock);
// The period in progress starts again.
void set_task_clock_period(const Descriptor& clock, int64_t period_ns);

// Opens a first event in a trial child, and does not wait for it: the machine's first event takes some 14 ms,
// which should delay neither draining nor our exit.
class PerfProbe {
 public:
  PerfProbe();
  PerfProbe(const PerfProbe&) = delete;
  PerfProbe& operator=(const PerfProbe&) = delete;
  ~PerfProbe();

  // Nothing until the child has ended; then why events are refused, which is empty if they are not.
  const std::optional<std::string>& refusal();

 private:
  pid_t child_;
  std::optional<std::string> refusal_;
};

}  // namespace prof::capture
