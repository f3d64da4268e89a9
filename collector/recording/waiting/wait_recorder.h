#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "collector/recording/profile_recorder.h"
#include "collector/recording/waiting/blocked_stacks.h"
#include "collector/recording/waiting/off_cpu_accounting.h"
#include "collector/recording/waiting/poll_schedule.h"
#include "collector/recording/waiting/thread_reader.h"

namespace prof::recording {

// Records waiting and runnable time, by polling every thread from outside between drains.
class WaitRecorder {
 public:
  // The time of threads that are already there counts from now.
  WaitRecorder(const capture::Capture& capture, ProfileRecorder& recorder, StackBuilder& stacks,
               RowQueue& rows);

  // Call after every drain, with its last events. Settles the threads that ended, and takes on new ones.
  void follow(const capture::Events& endings);
  // Polls the threads that are due, and returns when to call again.
  int64_t poll(int64_t now_ns);
  // Writes all that is held back, as if every thread ended at `now_ns`.
  void write_so_far(int64_t now_ns);
  // After that, when stack ids lose their meaning.
  void begin_generation();

  void add_to(Totals& totals) const;

 private:
  struct PolledThread {
    const capture::CapturedThread* captured;  // dangles between the drain that ends it and follow()
    ThreadId id;
    OffCpuAccounting accounting;
    std::optional<ThreadReader> reader;  // empty once the thread cannot be polled
    capture::SchedulerCounts counts;
    int64_t still_since_ns = 0;
    int64_t due_ns = 0;
    int64_t rest_ns = 0;  // the least time to the next poll
    bool busy = true;     // it had run, at the last poll
    bool blocked = false;

    // Of the latest wait.
    StackId stack = kNone;
    StackId caller_stack = kNone;  // without the frame that names the system call
    std::string labels;
    WaitPlace last_wait;  // with caller_stack
    bool waking = false;  // it has had no turn on a CPU since

    // Runnable time that has yet to be written.
    WaitPlace runnable_at;
    int64_t runnable_ns = 0;
  };

  PolledThread start_polling(const capture::CapturedThread& captured, bool from_now);
  void queue_threads(bool new_ones_from_now);
  void end_thread(ThreadId id, const capture::ThreadEnded& ended);
  void poll(PolledThread& thread);
  // False if the thread cannot be polled any longer.
  bool find_wait(PolledThread& thread);
  void add_runnable(PolledThread& thread, int64_t now_ns, int64_t runnable_ns);
  void settle(PolledThread& thread, int64_t now_ns, int64_t cpu_ns);
  void write_runnable(PolledThread& thread, int64_t now_ns);
  void write(ThreadId thread, const WaitPlace& place, int64_t end_ns, int64_t length_ns, SampleState state);

  const capture::Capture& capture_;
  ProfileRecorder& recorder_;
  StackBuilder& stacks_;
  RowQueue& rows_;
  PollSchedule schedule_{.period_ns = capture_.rate().period_ns};
  std::unordered_map<ThreadId, PolledThread> threads_;
  // Those that can be polled, each after its due time: every round scans all of these.
  std::vector<std::pair<int64_t, PolledThread*>> queue_;
  std::unordered_map<ProcessId, ProcessMarks> marks_;  // read during this round
  std::vector<std::byte> stack_buffer_;
  BlockedStacks blocked_stacks_;
  int64_t began_ns_ = monotonic_now_ns();
  int64_t next_round_ns_ = 0;
  uint64_t truncated_ = 0;
  uint64_t gaps_ = 0;
  uint64_t unread_ = 0;
  uint64_t unreachable_ = 0;
  uint64_t unpolled_ = 0;    // threads that ended before their first poll
  int64_t unpolled_ns_ = 0;  // their time off the CPU
  std::string refusal_;
};

}  // namespace prof::recording
