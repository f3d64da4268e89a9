// Whether the processes of a run ended so that its figures can be judged.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "collector/profile/profile.h"

namespace prof::gate {

struct AllowedCrashes {
  std::vector<std::string> processes;  // as for --process
  bool death_tests = false;            // children that run the same program as their parent
};

struct RunEndings {
  size_t deaths = 0;  // that were not allowed; any one fails a check
  std::vector<std::string> death_lines;
  std::vector<std::string> failure_lines;  // the command exited with a status other than 0
  std::vector<std::string> notes;
};

RunEndings judge_endings(const Profile& profile, const AllowedCrashes& allowed);

// The crashes and failures among the runs of a comparison.
class Mishaps {
 public:
  void add(size_t side, const std::string& source, const Profile& profile);

  // A sentence on the worst run of each side. Empty if there is none.
  std::string text() const;
  // "A run crashed. ", for the start of a headline, or empty.
  std::string lead() const;
  // Whether one side had more in a run than the other. Death tests crash alike on both.
  bool differ() const { return most_[0] != most_[1]; }

 private:
  std::array<std::string, 2> sentences_;
  std::array<size_t, 2> most_{};
  bool has_death_ = false;
};

}  // namespace prof::gate
