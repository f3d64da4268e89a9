// Each of these tells CTest that the running test is skipped, and why. Return from the test afterwards.
// scripts/lib/skips.py lists the reasons, and under .ci/run it fails every skip but skip_for_machine.
#pragma once

#include <string>
#include <vector>

namespace prof::test {

// For what the scripts could have installed or built. The reason should give the remedy.
void skip(const std::string& reason);

// Skips, and returns true, unless all the programs are in PATH.
bool skipped_without(const std::vector<std::string>& programs);

// For what no package can supply: perf events, ptrace, root, namespaces, a feature of the CPU or kernel.
void skip_for_machine(const std::string& reason);

// Skips, and returns true, where the machine forbids the task clock.
bool skipped_without_perf_events();

}  // namespace prof::test
