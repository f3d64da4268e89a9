#pragma once

#include <memory>
#include <string>

#include "collector/interpreters/remote_walk.h"
#include "collector/recording/profile_recorder.h"
#include "collector/recording/waiting/thread_reader.h"

namespace prof::recording {

struct BlockedStack {
  StackId stack = kNone;
  std::string wait;  // the system call, or the interpreter's lock
};

// Turns what was read of blocked threads into stacks, with their interpreted frames.
class BlockedStacks {
 public:
  BlockedStacks(ProfileRecorder& recorder, StackBuilder& stacks) : recorder_(recorder), stacks_(stacks) {}

  // It may read more of the thread, so ask the reader afterwards whether that stood still.
  BlockedStack build(const capture::CapturedProcess& process, const ThreadReader& reader,
                     BlockedThread& blocked);

  const StackMemo& last() const { return memo_; }
  void begin_generation() { memo_.nodes.clear(); }

 private:
  ProfileRecorder& recorder_;
  StackBuilder& stacks_;
  StackMemo memo_;
  std::unique_ptr<interpreters::RemoteWalk> walk_;  // null until a process has an interpreter
};

}  // namespace prof::recording
