#pragma once

#include <sys/types.h>

#include "collector/launch/child_program.h"
#include "collector/launch/collector_process.h"

namespace prof::launch {

// Lets a signal reach the program exactly once. One sent to the process group, as by Ctrl-C, has reached it
// already; one sent to us alone must be passed on. The kernel does not say which it was, so a witness process
// sits in the group: a signal that it did not get was ours alone.
class SignalRelay {
 public:
  // Make it before any thread is started.
  explicit SignalRelay(const ChildProgram& program);
  ~SignalRelay();
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;

  // Readable when a signal has come, which includes the program's end.
  int fd() const { return queue_.fd(); }

  // Handles the next signal, if one has come. True if it asks to stop.
  bool relay();

 private:
  bool witness_received(int signal) const;

  const ChildProgram& program_;
  SignalQueue queue_;
  pid_t witness_ = -1;
  Descriptor witness_line_;
};

}  // namespace prof::launch
