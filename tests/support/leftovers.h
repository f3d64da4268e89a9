#pragma once

#include <sys/types.h>

#include <vector>

#include "tests/support/files.h"

namespace prof::test {

// The live processes that name the folder in their arguments, work in it, or have a file of
// it open: those that a test started with it, however they have detached since.
std::vector<pid_t> processes_using(const TempFolder& folder);

// Those with this file open. For a profile being recorded, that is its collector.
std::vector<pid_t> processes_holding(const std::string& path_prefix);

}  // namespace prof::test
