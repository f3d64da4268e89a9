#pragma once

#include <chrono>
#include <memory>
#include <stop_token>
#include <thread>

#include "collector/recording/control/client.h"
#include "collector/remote/pusher.h"

namespace prof::remote {

// Hands each segment of a recording, from its start, to a Pusher. It does not wake an idle recording.
class SegmentForwarder {
 public:
  // Throws Error.
  SegmentForwarder(uint64_t session_name, std::chrono::nanoseconds period, std::unique_ptr<Pusher> pusher);
  // Waits for the last segment, so the recording must have ended or be drained by another thread.
  ~SegmentForwarder();

 private:
  void forward();

  uint64_t session_name_;
  recording::SegmentRequest request_;
  std::unique_ptr<Pusher> pusher_;
  std::optional<recording::SegmentStream> stream_;
  std::stop_source stop_;
  std::thread thread_;
};

}  // namespace prof::remote
