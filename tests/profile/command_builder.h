// Profiles of many processes, for tests.
#pragma once

#include <algorithm>
#include <iomanip>
#include <sstream>
#include <string>

#include "tests/profile/profile_builder.h"

namespace prof {

struct BuiltCommand {
  ProcessId parent = kNone;
  int64_t start_ms = 0;
  int64_t end_ms = 0;
  int64_t cpu_ms = 0;  // in one sample, at its end
  int32_t wait_status = 0;
  bool replaces_parent = false;
};

class CommandBuilder {
 public:
  CommandBuilder() : profile_(profile_from_folded("main 1")) {
    profile_.processes.clear();
    profile_.threads.clear();
    profile_.samples.clear();
  }

  // Single quotes keep an argument together.
  ProcessId add(const std::string& line, const BuiltCommand& command = {}) {
    constexpr int64_t kMs = 1'000'000;
    const auto id = static_cast<ProcessId>(profile_.processes.size());
    Process process{.pid = static_cast<int32_t>(1000 + id),
                    .parent = command.parent,
                    .start_ns = command.start_ms * kMs,
                    .end_ns = command.end_ms * kMs,
                    .ending = Ending::exited,
                    .wait_status = command.wait_status};
    std::istringstream words(line);
    for (std::string word; words >> std::quoted(word, '\'');) process.arguments.push_back(word);
    process.path = process.arguments.front();
    if (command.replaces_parent) {
      Process& parent = profile_.processes[command.parent];
      process.pid = parent.pid;
      parent.ending = Ending::replaced;
      parent.wait_status.reset();
    }
    profile_.threads.push_back({id, process.pid, "", process.start_ns, process.end_ns});
    if (command.cpu_ms > 0) profile_.samples.push_back({process.end_ns, command.cpu_ms * kMs, id, 0});
    profile_.summary.cpu_ns += command.cpu_ms * kMs;
    profile_.summary.duration_ns = std::max(profile_.summary.duration_ns, process.end_ns);
    profile_.processes.push_back(std::move(process));
    return id;
  }

  Profile build() const { return profile_; }

 private:
  Profile profile_;
};

}  // namespace prof
