#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

namespace prof::launch {

// Is the collector for a process that was started with LD_PRELOAD alone (see preload/shared/session.h), until
// that process and its descendants have ended. Throws Error if the program has to run unprofiled.
// `summarize` gives the summary of the profile at a path.
void collect_for(pid_t pid, const std::string& program,
                 const std::function<std::string(const std::string&)>& summarize);

}  // namespace prof::launch
