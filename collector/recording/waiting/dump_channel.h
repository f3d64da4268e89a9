// How `prof dump` reaches a collector: it connects to an abstract socket named after the session, and reads
// text until the end. Nothing is sent the other way.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string>

#include "collector/base/descriptor.h"

namespace prof::recording {

class DumpListener {
 public:
  // If the socket cannot be made, the recording goes on without it.
  explicit DumpListener(uint64_t session_name);

  // Readable when there is a request; negative if there is no socket.
  int descriptor() const { return socket_.get(); }

  // Answers one pending request, if it is from our own user or from root.
  void serve(const std::function<std::string()>& make_dump);

 private:
  Descriptor socket_;
};

// The dump of the recording that a process is in, or that it collects. Throws Error.
std::string request_dump(pid_t pid);

}  // namespace prof::recording
