#pragma once

#include <set>
#include <string>
#include <vector>

#include "collector/profile/profile.h"

namespace prof {

// Gathers what is doubtful about many recordings into a few lines.
class RecordingWarnings {
 public:
  void add(const std::string& source, const Profile& profile);
  std::vector<std::string> lines() const;

 private:
  void add_line(const std::string& line);

  std::vector<std::string> lines_;
  std::set<std::string> kinds_;
  std::set<std::string> sampling_;
};

}  // namespace prof
