// What the commands share that ask a running collector.
#pragma once

#include "collector/cli/options.h"
#include "collector/recording/control/client.h"

namespace prof::cli {

// The argument PID.
void add_recorded_process(CLI::App& app, int32_t& pid);

// While it lives, the first SIGINT, SIGTERM or SIGHUP stops the stream, and the next ends the process.
class StopOnSignal {
 public:
  explicit StopOnSignal(const recording::SegmentStream& stream);
  ~StopOnSignal();
  StopOnSignal(const StopOnSignal&) = delete;
  StopOnSignal& operator=(const StopOnSignal&) = delete;

  static bool has_stopped();
};

}  // namespace prof::cli
