#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string_view>

#include "collector/base/descriptor.h"

namespace prof::inline base {

// Writes to a pipe or terminal whose reader may stall, without stalling the caller. It uses a thread, because
// O_NONBLOCK would also change the stream for a program that shares it. What is unwritten at exit is lost.
class BackgroundWriter {
 public:
  explicit BackgroundWriter(Descriptor stream);

  void write(std::string_view bytes);

  size_t backlog_bytes() const;
  // Whether there is a backlog, of which the reader has taken nothing for this long.
  bool has_stalled_for(std::chrono::seconds time) const;
  // The errno of the first failed write, after which all is dropped; or 0.
  int error() const;

  // Both return true once there is no backlog.
  bool wait_for(std::chrono::milliseconds patience) const;
  // Asks `hurried` many times a second. While it says true, gives up on a reader that takes nothing for a
  // second.
  bool wait_for_reader(const std::function<bool()>& hurried) const;

 private:
  struct State;
  std::shared_ptr<State> state_;  // shared with the thread, which may never end
};

}  // namespace prof::inline base
