// How the processes of a recording ended.
#pragma once

#include <string>

#include "collector/profile/profile.h"

namespace prof::analysis {

// "exit 0", "exit 1", "killed by SIGSEGV", "exec", "still running" or "unknown".
std::string ending_text(const Process& process);

// 0 unless it is known to have died of one.
int fatal_signal(const Process& process);

// It died of a fault or of abort().
bool has_crashed(const Process& process);

// It is known to have died of a signal, or to have exited with a status other than 0.
bool has_failed(const Process& process);

// It ended without a call of exit(), and nobody told how.
bool has_vanished(const Process& process);

}  // namespace prof::analysis
