#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collector/launch/settings.h"

namespace prof::launch {

struct RecordOutcome {
  int status = 0;  // the program's, as from wait
  bool timed_out = false;
  recording::Storage::Result kept;  // empty unless it was written whole
  std::string export_path;          // to be written from it, unless empty
  bool stderr_stalled = false;      // it is not being read, and a timeout or a signal forbids waiting
  std::vector<std::string> unwind_check;
};

// Runs a command and records it. Throws Error, or LaunchError, only before the command has started. It takes
// over this process's signals, limits and standard input and output, so call it once, and before any thread.
// In a trial it starts the command when a TrialRunner says so, and adopts its orphans to count their CPU
// time. Other recordings leave orphans to init, since a program can tell who adopts it.
RecordOutcome record_program(const std::vector<std::string>& command, LaunchSettings settings,
                             std::optional<int> trial_socket, const OpenRemote& open_remote);

}  // namespace prof::launch
