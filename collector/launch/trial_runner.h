#pragma once

#include <csignal>
#include <string>
#include <vector>

#include "collector/profile/profile.h"

namespace prof::launch {

inline constexpr size_t kMostTrialsAtOnce = 128;

struct TrialCommand {
  std::string role;  // for messages
  std::string text;
};

struct Trial {
  Profile profile;             // without the heap of the shell that ran the command
  double elapsed_seconds = 0;  // until the command itself ended
  std::string output;          // the end of its stdout and stderr
};

// Records shell commands with this program's own `record`, in a temporary folder. While it lives, a signal
// to stop is passed to the running commands and then becomes an Error, so that nothing is left behind.
class TrialRunner {
 public:
  TrialRunner(std::vector<std::string> record_options, bool show_output);
  ~TrialRunner();
  TrialRunner(const TrialRunner&) = delete;
  TrialRunner& operator=(const TrialRunner&) = delete;

  // For the runs from now on, after the constructor's.
  void add_record_option(std::string option) { record_command_.push_back(std::move(option)); }

  // Throws Error, after showing the end of the command's output, unless it succeeds.
  Trial run(const TrialCommand& command) const;

  // Starts all at once, in order, with each two kept to one CPU and the collectors to the CPUs that are left.
  // An error for a command that fails ends with `advice`.
  std::vector<Trial> run_in_pairs(const std::vector<TrialCommand>& commands, const std::string& advice) const;

  // How many pairs this machine has room for, given the memory that the runs so far needed.
  static size_t room_for_pairs();

 private:
  class Recorder;

  Trial collect(const Recorder& recorder, const TrialCommand& command, const std::string& advice) const;

  std::vector<std::string> record_command_;
  bool show_output_;
  std::string folder_;
  std::vector<std::pair<int, struct sigaction>> old_actions_;
};

}  // namespace prof::launch
