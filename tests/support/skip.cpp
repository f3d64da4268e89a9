#include "tests/support/skip.h"

#include <algorithm>
#include <cstdio>

#include "tests/support/process.h"

namespace prof::test {

void skip(const std::string& reason) { std::printf("SKIPPED: %s\n", reason.c_str()); }

bool skipped_without(const std::vector<std::string>& programs) {
  const auto missing = std::ranges::find_if_not(programs, is_installed);
  if (missing != programs.end()) skip(*missing + " is not installed");
  return missing != programs.end();
}

void skip_for_machine(const std::string& reason) { skip("[machine] " + reason); }

bool skipped_without_perf_events() {
  if (perf_events_allowed()) return false;
  skip_for_machine("perf events are forbidden");
  return true;
}

}  // namespace prof::test
