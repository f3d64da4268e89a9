#pragma once

#include <chrono>
#include <memory>
#include <thread>

#include "collector/profile/profile.h"
#include "collector/remote/http_client.h"
#include "collector/remote/push_target.h"

namespace prof::remote {

// Sends segments to a server, from a thread of its own, so that adding one never waits for the server.
class Pusher {
 public:
  Pusher(PushTarget target, HttpClient client, launch::Remote::Notify notify);
  // Tries once more to send what is left, for `kLastPushTime` and the second that libcurl may take to notice.
  ~Pusher();

  void add(Profile segment);
  // For a segment that could not be had.
  void lose(const char* cause) noexcept;

  static constexpr std::chrono::seconds kLastPushTime{2};

 private:
  struct State;
  std::shared_ptr<State> state_;  // shared with the thread, which a lookup of the host's name may hold up
  std::thread sender_;
};

}  // namespace prof::remote
