#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "collector/capture/recorder.h"
#include "collector/capture/waiting/poll_schedule.h"
#include "collector/recording/blocked_stacks.h"
#include "collector/recording/thread_waits.h"

namespace prof {

// Records waiting and runnable time, by glancing at every thread from outside between drains.
class WaitWatcher {
 public:
  WaitWatcher(ProfileWriter& writer, StackBuilder& stacks, ProfileRecorder& profile_recorder,
              SamplingRate rate);

  // Call after every drain, since a drain ends threads.
  void follow(Recorder& recorder);
  // Looks at the threads that are due, and returns when to call again.
  int64_t glance(int64_t now_ns);

  void add_to(Summary& summary, const Recorder& recorder) const;

 private:
  void start_watching(RecordedThread& thread);
  void glance_at(RecordedThread& thread, ThreadWaits& waits);
  // False if the thread cannot be watched any longer.
  bool find_wait(RecordedThread& thread, ThreadWaits& waits, const SchedulerCounts& counts);
  const ProcessMarks& marks_of(const RecordedThread& thread, const ThreadReader& reader);

  ProfileWriter& writer_;
  StackBuilder& stacks_;
  ProfileRecorder& profile_recorder_;
  SamplingRate rate_;
  BlockedStacks blocked_stacks_;
  GlanceSchedule schedule_;
  size_t most_with_open_files_;
  std::vector<RecordedThread*> threads_;
  std::vector<int64_t> due_ns_;  // of each of those, kept together because all are scanned in each round
  std::unordered_map<const RecordedProcess*, ProcessMarks> marks_;  // read during this round
  int64_t next_round_ns_ = 0;
  uint64_t truncated_ = 0;
  uint64_t unreachable_ = 0;
  std::string refusal_;
};

}  // namespace prof
