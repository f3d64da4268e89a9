// What launch needs of --listen and --push, which collector/remote implements with the views.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace prof::launch {

// As the user gave them. Empty means not given.
struct RemoteSettings {
  std::string listen;
  std::string push;
  std::string service;
  std::vector<std::string> labels;  // "KEY=VALUE"
  std::string headers_file;
  std::string ca_file;
  std::optional<std::chrono::nanoseconds> rotation;
  bool has_heap = false;  // these two are of the recording
  bool is_idle = false;

  bool any() const { return !listen.empty() || !push.empty(); }
};

// These hold secrets, so they have no option: any user can read a command line.
inline constexpr const char* kPushHeadersVariable = "PROF_PUSH_HEADERS";
inline constexpr const char* kPushAuthVariable = "PROF_PUSH_AUTH";

// Clients of the collector, on threads of its process. The draining thread never waits for them.
class Remote {
 public:
  // Gives the user a message. Any thread calls it, and it must not block.
  using Notify = std::function<void(const std::string&)>;

  virtual ~Remote() = default;

  // Call it once signals are blocked and inherited descriptors are closed, and before the first drain.
  // From then on, the session must be finished before this is. Throws Error.
  virtual void start(Notify notify) = 0;
  // Frees the port at once, for the program's next run.
  virtual void close_port() = 0;
  // After the recording has ended: delivers its last segments, within a few seconds whatever the peers do.
  // Nobody is notified after this.
  virtual void finish() = 0;
};

// Checks the settings, reads their files and takes the port. It starts no thread. Without --listen and --push
// the result does nothing. Throws Error.
using OpenRemote = std::function<std::unique_ptr<Remote>(const RemoteSettings&, const std::string& program,
                                                         uint64_t session_name)>;

}  // namespace prof::launch
