#pragma once

#include <csignal>
#include <string>
#include <vector>

#include "collector/profile/profile.h"

namespace prof::launch {

struct Trial {
  Profile profile;
  double wall_seconds = 0;
};

// Records shell commands with this program's own `record`, in a temporary folder. While it lives, a signal
// to stop is passed to the running command and then becomes an Error, so that nothing is left behind.
class TrialRunner {
 public:
  TrialRunner(std::vector<std::string> record_options, bool show_output);
  ~TrialRunner();
  TrialRunner(const TrialRunner&) = delete;
  TrialRunner& operator=(const TrialRunner&) = delete;

  // Throws Error, after showing the end of the command's output, unless it succeeds. `role` is for messages.
  Trial run(const std::string& role, const std::string& command) const;

 private:
  int spawn_and_wait(const std::string& command) const;
  void show_end_of_output() const;

  std::vector<std::string> record_options_;
  bool show_output_;
  std::string executable_;
  std::string folder_;
  std::vector<std::pair<int, struct sigaction>> old_actions_;
};

}  // namespace prof::launch
