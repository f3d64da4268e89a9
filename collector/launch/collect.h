#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

#include "collector/launch/remote.h"
#include "collector/recording/output/storage.h"

namespace prof::launch {

// Is the collector for a process that was started with LD_PRELOAD alone (see preload/shared/session.h), until
// that process and its descendants have ended. Throws Error if the program has to run unprofiled.
// `summarize` gives the text to print about what was kept.
void collect_for(pid_t pid, const std::string& program, bool heap,
                 const std::function<std::string(const recording::Storage::Result&)>& summarize,
                 const OpenRemote& open_remote);

}  // namespace prof::launch
