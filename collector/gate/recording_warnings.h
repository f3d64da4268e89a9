#pragma once

#include <set>
#include <string>
#include <vector>

#include "collector/profile/profile.h"

namespace prof::gate {

// Gathers the warnings of many recordings into a few lines: for each side, the first on each topic.
class RecordingWarnings {
 public:
  // What is judged may not depend on the samples of time.
  explicit RecordingWarnings(Unit unit) : is_timed_(unit == Unit::nanoseconds) {}

  // `source` names the recording in its lines.
  void add(size_t side, const std::string& source, const Profile& profile);
  std::vector<std::string> lines() const;

 private:
  bool is_timed_;
  std::vector<std::string> lines_;
  std::set<std::pair<size_t, std::string>> topics_;  // with their side
  std::set<std::pair<uint32_t, bool>> sampling_;     // the frequency, and whether waits were recorded
};

}  // namespace prof::gate
