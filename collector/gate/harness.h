// A benchmark harness picks its iteration count to fill a fixed time, so its total CPU time says nothing of
// the code's speed. This recognises one, and reads the times that it reports.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collector/profile/profile.h"

namespace prof::gate {

// Repetitions of one name are folded into their mean.
struct BenchmarkTime {
  std::string name;         // the same in both builds and under any CPU count: no Go "-8" suffix
  double seconds = 0;       // of one iteration, > 0
  uint64_t iterations = 0;  // of all repetitions; 0 if the harness does not say
};

struct HarnessRun {
  std::string_view harness;          // "Google Benchmark"
  std::string_view fixing_flag;      // how the user fixes the iteration count, such as "-benchtime=1000x"
  bool count_is_fixed = false;       // so total CPU time is meaningful
  bool times_are_cpu = false;        // or else wall-clock time
  std::vector<BenchmarkTime> times;  // empty if the report was redirected, or is in a format that is not read
};

// `output` is the command's stdout and stderr together. With `want_cpu`, takes the CPU time where the harness
// gives both. Nothing if no harness ran.
std::optional<HarnessRun> find_harness(const Profile& profile, std::string_view output, bool want_cpu);

}  // namespace prof::gate
