#pragma once

#include <sys/types.h>

#include <string>

#include "collector/base/descriptor.h"
#include "collector/capture/captured_process.h"

namespace prof::recording {

// Has a HotSpot JVM write its perf map now, as `jcmd PID Compiler.perfmap` does. It never waits.
class JvmMapRequest {
 public:
  enum class State : uint8_t { pending, answered, failed };

  // A JVM that does not listen yet is told to by SIGQUIT, but only if it is sure to take the signal that way.
  // Unless `wanted`, only a JVM that was started with -XX:+DumpPerfMapAtExit is asked.
  JvmMapRequest(const capture::CapturedProcess& process, bool wanted);

  State advance();

 private:
  bool start_listener(const capture::CapturedProcess& process, const std::string& counters);
  bool has_socket() const;
  bool send_command();

  pid_t outer_pid_;
  std::string socket_name_;
  std::string trigger_name_;
  uid_t owner_ = 0;
  Descriptor temporary_folder_;  // the JVM's
  Descriptor socket_;
  bool made_trigger_ = false;
  State state_ = State::failed;
};

}  // namespace prof::recording
