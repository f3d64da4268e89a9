// Readers for what benchmark harnesses print. The text may hold any bytes, and other output around the
// report.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "collector/gate/harness.h"

namespace prof::gate::harness_output {

struct Report {
  std::vector<BenchmarkTime> times;
  bool times_are_cpu = false;
  bool count_is_fixed = false;  // by the source of every benchmark
};

// Removes colours, and makes a line of each piece of text that a progress display overwrote.
std::string plain_text(std::string_view output);

// Each takes a result of plain_text.
Report read_google_benchmark(std::string_view text, bool want_cpu);
Report read_go(std::string_view text, bool want_cpu);
Report read_libtest(std::string_view text, bool want_cpu);
Report read_criterion(std::string_view text, bool want_cpu);
Report read_pytest_benchmark(std::string_view text, bool want_cpu);
Report read_catch2(std::string_view text, bool want_cpu);
Report read_timeit(std::string_view text, bool want_cpu);

}  // namespace prof::gate::harness_output
