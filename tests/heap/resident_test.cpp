#include <unistd.h>

#include <catch2/catch.hpp>

#include "tests/heap/heap_run.h"

namespace prof::test {
namespace {

// The memory is unmapped at once, so only the kernel's own counts can show it.
void check_touched(const Process& process, uint64_t megabytes) {
  const uint64_t least = megabytes << 20;
  const uint64_t most = (megabytes + 32) << 20;
  const auto page = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  // The kernel adds up its CPUs' counts of resident pages lazily.
  CHECK(process.memory.peak_resident_bytes > least / 2);
  CHECK(process.memory.peak_resident_bytes < most);
  CHECK(process.memory.minor_faults >= least / page);
  CHECK(process.memory.minor_faults < most / page);
}

TEST_CASE("each program of a process has its own peak resident memory and page faults") {
  const std::string option = GENERATE("-q", "--heap");
  CAPTURE(option);
  const Recording recording;
  const Invocation program{.arguments = {heap_program("scenes"), "touch_then_exec"}};
  const auto processes = finish_run(recording, run(recording.record(program, {option}))).profile.processes;
  REQUIRE(processes.size() == 2);
  CHECK(processes[0].ending == Ending::replaced);
  CHECK(processes[1].ending == Ending::exited);
  check_touched(processes[0], 64);
  check_touched(processes[1], 16);
}

TEST_CASE("a killed program has its last figures, and the freeing of its memory is not blamed on the clock") {
  const Recording recording;
  const Invocation program{.arguments = {heap_program("scenes"), "touch_then_die"}};
  Profile profile;
  // The figures are older if it dies just as a drain begins.
  CHECK(eventually([&] {
    profile = finish_run(recording, run(recording.record(program, {"--heap"}))).profile;
    return profile.processes.at(0).memory.peak_resident_bytes >= 295 << 20;
  }));
  CHECK(profile.processes[0].ending == Ending::killed);
  for (const Unsampled& gap : profile.summary.unsampled) {
    if (gap.cpu_ns > 5'000'000) CHECK_THAT(gap.cause, !Catch::Contains("too briefly"));
  }
}

}  // namespace
}  // namespace prof::test
