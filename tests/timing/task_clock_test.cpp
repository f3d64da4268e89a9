// The margins allow for sampling noise in a short run; scripts/bench measures the same things closely.
#include <catch2/catch.hpp>
#include <map>
#include <sstream>

#include "tests/support/product.h"
#include "tests/support/skip.h"

namespace prof::test {
namespace {

// The command prints each function's name and true CPU seconds.
void check_true_shares(const std::vector<std::string>& command, double margin) {
  const Recording recording;
  std::istringstream lines(output_of(recording.record({.arguments = command, .ordinary_user = true})));
  std::map<std::string, double> truth;
  double total = 0;
  for (std::string name; lines >> name; total += truth[name]) lines >> truth[name];
  REQUIRE(truth.size() >= 2);
  const FoldedStacks folded = recording.folded();
  for (const auto& [name, seconds] : truth) {
    CAPTURE(command, name, folded);
    CHECK(folded.share(name) == Approx(seconds / total).margin(margin));
  }
}

TEST_CASE("an ordinary user gets the rate asked for") {
  if (skipped_without_perf_events()) return;
  const int hz = GENERATE(997, 5000);
  const Recording recording;
  output_of(
      recording.record({.arguments = {workload_path("periodic_loop"), "7000", "0.6"}, .ordinary_user = true},
                       {"-F", std::to_string(hz)}));
  const ProfileInfo info = recording.info();
  CAPTURE(info.json);
  CHECK(info.clock == "perf+timer");
  CHECK(static_cast<double>(info.samples) / info.cpu_seconds == Approx(hz).epsilon(0.2));
}

TEST_CASE("sampling does not fall in step with a periodic loop") {
  if (skipped_without_perf_events()) return;
  // The default period, the kernel's usual tick, and the round number next to the default.
  const std::string period_us = GENERATE("1003", "4000", "1000");
  check_true_shares({workload_path("periodic_loop"), period_us, "1.5"}, 0.07);
}

TEST_CASE("time in the kernel is charged to the code that caused it") {
  if (skipped_without_perf_events()) return;
  const std::string cause = GENERATE("syscalls", "faults");
  check_true_shares({workload_path("kernel_half"), cause, "2"}, 0.1);
}

}  // namespace
}  // namespace prof::test
