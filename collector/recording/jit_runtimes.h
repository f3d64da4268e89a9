#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "collector/analysis/runtimes.h"
#include "collector/capture/capture.h"
#include "collector/recording/jvm_map_request.h"
#include "collector/symbols/symbolizer.h"

namespace prof::recording {

// Follows the recording's node, JVM and .NET processes. It asks the JVMs for their perf maps, which they
// would write only at a clean exit, and removes the files that were written only because of --jit.
class JitRuntimes {
 public:
  explicit JitRuntimes(bool turned_on);

  void follow(const capture::Event& event);
  // Call between drains. It never waits.
  void tend(const capture::Capture& capture, symbols::Symbolizer& symbolizer);
  // Waits, for a bounded time, until the JVMs that still run have written their maps.
  void fetch_maps(const capture::Capture& capture, const std::function<void()>& meanwhile);
  // Call once the names have been read. `exiting` is a process that counts as ended, or 0.
  void remove_files(pid_t exiting);

 private:
  // What a process leaves behind.
  struct Litter {
    pid_t pid = 0;
    uid_t user = 0;
    int64_t start_unix_ns = 0;
    std::string log_folder;  // V8's; empty if the log is not ours to remove
  };
  struct Tracked {
    Process process;
    const analysis::Runtime* runtime = nullptr;
    std::optional<Litter> litter;
    std::optional<JvmMapRequest> request;
    int64_t next_request_ns = 0;
  };

  void note_runtime(Tracked& tracked, const analysis::Runtime& runtime, pid_t proc_id) const;
  Tracked* jvm_of(const capture::CapturedProcess& process);
  static void remove(const Litter& litter);

  bool turned_on_;
  std::string first_folder_;  // the likeliest working folder of a process that has gone
  std::map<ProcessId, Tracked> processes_;
  std::vector<Litter> litter_;  // of images that have ended
  int64_t next_tending_ns_ = 0;
};

}  // namespace prof::recording
