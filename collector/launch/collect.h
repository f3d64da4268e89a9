#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

#include "collector/launch/remote.h"
#include "collector/recording/output/storage.h"

namespace prof::launch {

// What is done with a recording once it has ended.
struct Finishers {
  std::function<std::string(const recording::Storage::Result&)> summarize;  // gives the text to print
  std::function<void(const std::string& profile, const std::string& path)> write_export;
};

// Is the collector for a process that was started with LD_PRELOAD alone (see preload/shared/session.h), until
// that process and its descendants have ended. Throws Error if the program has to run unprofiled.
void collect_for(pid_t pid, const std::string& program, bool heap, const Finishers& finishers,
                 const OpenRemote& open_remote);

}  // namespace prof::launch
