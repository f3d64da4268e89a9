#pragma once

#include <sys/types.h>

#include <string>

namespace prof::launch {

// Is the collector for a process that was started with LD_PRELOAD alone (see preload/shared/session.h), until
// that process and its descendants have ended. Throws Error if the program has to run unprofiled.
void collect_for(pid_t pid, const std::string& program);

}  // namespace prof::launch
