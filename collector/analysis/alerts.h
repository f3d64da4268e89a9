// The endings of processes that make a run's figures doubtful, and the lines that tell of them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "collector/profile/profile.h"

namespace prof::analysis {

// A descendant counts only if it crashed: programs fail, and are killed by their parents, in healthy runs.
// The first process does not count if it was asked to stop, as by Ctrl-C, SIGTERM or --timeout.
struct BadEnding {
  enum class Kind : uint8_t {
    crashed,
    killed,  // by another signal, as when memory runs out; or it vanished, and the cause is unknown
    failed,  // it exited, with a status other than 0
  };

  ProcessId process = kNone;
  Kind kind = Kind::crashed;

  bool is_death() const { return kind != Kind::failed; }
};

// Crashes come first, in the order that they happened.
std::vector<BadEnding> bad_endings(const Profile& profile);

// Makes a few lines, however many endings there are, such as
// "unit_test --fast (pid 12) crashed with SIGSEGV after 1.20 s".
class Alerts {
 public:
  Alerts(const Profile& profile, std::vector<BadEnding> endings);

  // With the samples, a line also says where the process was last seen.
  void add(std::span<const Sample> samples);
  std::vector<std::string> lines() const;

 private:
  std::string line_for(const std::string& label, const std::vector<BadEnding>& alike) const;
  std::string last_function(ProcessId process) const;

  const Profile& profile_;
  std::vector<BadEnding> endings_;
  std::unordered_map<ProcessId, Sample> last_samples_;
};

}  // namespace prof::analysis
