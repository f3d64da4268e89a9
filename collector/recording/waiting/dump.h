#pragma once

#include <string>
#include <vector>

#include "collector/recording/profile_recorder.h"

namespace prof::recording {

struct DumpedThread {
  int32_t pid = 0;
  int32_t tid = 0;
  std::string name;
  std::string state;                // "waiting in futex"
  std::vector<std::string> frames;  // innermost first
  LabelSet labels;
};

// Threads with the same state, labels and stack are listed together, the smallest groups first: the thread
// that matters is rarely one of a pool.
std::string format_dump(const std::vector<DumpedThread>& threads);

// The present stack of every thread of the recorded processes, as lines that are safe to print. It waits for
// their names.
std::string dump_threads(capture::Capture& capture, ProfileRecorder& recorder, StackBuilder& stacks,
                         symbols::Symbolizer& symbolizer);

}  // namespace prof::recording
