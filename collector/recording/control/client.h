// How other processes, and other threads, ask a running collector for something.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "collector/base/descriptor.h"
#include "collector/base/output.h"

namespace prof::recording {

// The name of the recording that a process is in, or that it collects. Throws Error.
uint64_t session_name_of(pid_t pid);

// The present stack of every thread. Throws Error.
std::string request_dump(uint64_t session_name);

// A stretch of a recording. Zero means none.
struct SegmentRequest {
  std::chrono::nanoseconds past{};  // begin this long ago, or as far back as the history goes
  std::chrono::nanoseconds length = std::chrono::nanoseconds::max();  // and go on for this long
  std::chrono::nanoseconds period{};                                  // split it into segments of this length
  bool wall = false;  // record waiting time meanwhile, even if the recording does not
  bool wakes = true;  // make an idle recording sample meanwhile
};

// Receives segments, each a whole .prof file. No sample is lost or repeated from one to the next.
class SegmentStream {
 public:
  // It does not wait for an answer. Throws Error if the collector cannot be reached.
  SegmentStream(uint64_t session_name, const SegmentRequest& request);

  // Copies the next segment as it comes. False, with nothing written, after the last: the time is up, stop()
  // was called or the recording has ended. Throws Error if the collector refuses, or dies.
  bool copy_next(Output& out);
  // Asks the collector to make the present segment the last, and to end it now. Any thread or signal handler
  // may call it.
  void stop() const;

 private:
  Descriptor connection_;
  bool has_ended_ = false;
};

}  // namespace prof::recording
