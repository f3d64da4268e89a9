// The socket between a TrialRunner and the `prof record --trial FD` that it starts. The recorder sends its
// program's pid, receives the word to start, and sends how many nanoseconds the program took.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <thread>

#include "collector/base/descriptor.h"

namespace prof::launch {

// Nothing is sent or received once the other end is closed.
void send_trial_word(const Descriptor& socket, int64_t word);
std::optional<int64_t> receive_trial_word(const Descriptor& socket);

// The recorder's end. Construct it before the program is forked, which must not inherit it, and destroy it
// once the program has ended.
class TrialChannel {
 public:
  // Throws Error.
  explicit TrialChannel(int socket);
  ~TrialChannel();
  TrialChannel(const TrialChannel&) = delete;
  TrialChannel& operator=(const TrialChannel&) = delete;

  // Returns when the program is to be released, and times it from then. Throws Error.
  void await_start(pid_t program);

 private:
  Descriptor socket_;
  std::thread timer_;  // the collector may be busy when the program ends
};

}  // namespace prof::launch
