#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "collector/profile/profile.h"

namespace prof {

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

}  // namespace prof
