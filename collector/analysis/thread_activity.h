#pragma once

#include <cstdint>
#include <vector>

#include "collector/profile/profile.h"

namespace prof::analysis {

enum class Activity : uint8_t {
  running,  // for at least 1% of its time, or it has no waits
  stuck,    // less, but it waited for locks or I/O
  idle,     // 99% of its time was idle waits: see WaitKind
};

// By thread. The totals of a StreamedProfile are enough.
std::vector<Activity> thread_activities(const Profile& profile);

}  // namespace prof::analysis
