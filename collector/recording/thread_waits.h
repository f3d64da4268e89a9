#pragma once

#include <cstdint>
#include <optional>

#include "collector/capture/recorded_thread.h"
#include "collector/capture/waiting/off_cpu_accounting.h"
#include "collector/capture/waiting/thread_reader.h"
#include "collector/profile/writer.h"

namespace prof {

class StackBuilder;
struct RecordingWindow;

// What is known of one thread's time off the CPU, and the writing of it as samples.
class ThreadWaits {
 public:
  ThreadWaits(const RecordedThread& thread, int64_t tick_ns, ProfileWriter& writer, StackBuilder& stacks,
              const RecordingWindow& window);
  ThreadWaits(const ThreadWaits&) = delete;
  ThreadWaits& operator=(const ThreadWaits&) = delete;

  // Takes a glance with the present `counts`. `sampled` is where the thread's latest CPU sample found it.
  void observe(int64_t now_ns, const std::optional<WaitPlace>& place, WaitPlace sampled, bool paused);
  // Writes all that is held back, as if the thread ended then. `cpu_ns` is 0 if unknown.
  void settle(int64_t now_ns, int64_t cpu_ns);

  std::optional<ThreadReader> reader;  // empty once the thread cannot be watched
  SchedulerCounts counts;
  int64_t still_since_ns = 0;
  int64_t due_ns = 0;
  int64_t rest_ns = 0;
  bool busy = true;  // it had run, at the last glance
  bool blocked = false;

  // Of the latest wait.
  StackId stack = kNone;
  StackId caller_stack = kNone;  // without the frame that names the system call
  LabelSet labels;

 private:
  void write_runnable(int64_t now_ns);
  void write(const WaitPlace& place, int64_t end_ns, int64_t length_ns, SampleState state);

  ThreadId thread_;
  ProfileWriter& writer_;
  StackBuilder& stacks_;
  const RecordingWindow& window_;
  OffCpuAccounting ledger_;
  WaitPlace last_wait_;
  bool waking_ = false;  // it has had no turn on a CPU since that wait
  int64_t turns_ = 0;
  WaitPlace runnable_at_;
  int64_t runnable_ns_ = 0;
};

}  // namespace prof
