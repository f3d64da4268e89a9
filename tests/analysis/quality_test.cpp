#include "collector/analysis/quality.h"

#include <catch2/catch.hpp>

#include "tests/profile/profile_builder.h"

namespace prof {

using namespace analysis;

using Catch::Contains;

TEST_CASE("a healthy profile has no warning or hint") {
  const Quality quality = assess_quality(profile_from_folded("main;work 500"));
  CHECK(quality.statement ==
        std::vector<std::string>{
            "500 samples at 1000 Hz (1000 asked, perf+timer clock) from 1 thread in 1 process, over 500 ms",
            "CPU time: 500 ms sampled of 500 ms used (100.0%)",
            "0 samples lost, 100.0% of stacks complete, 100.0% of frames named"});
  CHECK(quality.warnings.empty());
  CHECK(quality.hints.empty());
}

TEST_CASE("a pid that is used again counts again, and an exec does not") {
  Profile profile = profile_from_folded("main;work 5");
  profile.processes = {{.pid = 1}, {.pid = 7, .parent = 0}, {.pid = 7, .parent = 1}, {.pid = 7, .parent = 0}};
  profile.threads.clear();
  for (ProcessId id = 0; id < 4; ++id)
    profile.threads.push_back({.process = id, .tid = profile.processes[id].pid});
  profile.threads.insert(profile.threads.end(), 2, {.process = 2, .tid = 8});
  const Quality quality = assess_quality(profile);
  CHECK(quality.processes == 3);
  CHECK(quality.threads == 5);
}

TEST_CASE("what is missing is counted and explained") {
  Profile profile = profile_from_folded("main;work 200\n main;app+0x10 100\n [truncated];work;leaf 100");
  profile.summary.lost = {{"ring full", 7}};
  profile.summary.truncated = {{"no rule", 100}};
  profile.summary.cpu_ns *= 2;
  profile.summary.unprofiled = {{"/bin/a", "static", 2}, {"/bin/a", "static", 1}};
  const Quality quality = assess_quality(profile);
  CHECK(quality.complete_stacks == 0.75);
  CHECK(quality.named_frames == 0.875);
  CHECK(quality.warnings.at(0) == "7 samples were lost (ring full: 7)");
  CHECK_THAT(quality.warnings.at(1), Contains("25.0% of stacks") && Contains("no rule: 100"));
  CHECK_THAT(quality.warnings.at(2), Contains("50.0% of the CPU time used is in no sample"));
  CHECK(quality.unprofiled == std::vector<std::string>{"/bin/a was not profiled (3 times): static"});
}

TEST_CASE("unsampled time is told by cause, with its threads") {
  Profile profile = profile_from_folded("main 500");
  profile.summary.cpu_ns *= 2;
  profile.summary.unsampled = {{"a mask", "/bin/app", "one", 7, 1, 100'000'000},
                               {"a trifle", "/bin/app", "one", 7, 1, 2'000'000},
                               {"a mask", "/bin/app", "pool", 8, 3, 390'000'000}};
  const Quality quality = assess_quality(profile);
  CHECK(quality.warnings ==
        std::vector<std::string>{
            "49.0% of the CPU time used is in no sample (490 ms), in 3 threads named pool of app: 390 ms; "
            "thread 7 (one) of app: 100 ms: a mask"});
  REQUIRE(quality.minor_gaps.size() == 1);
  CHECK_THAT(quality.minor_gaps[0], Contains("in thread 7 (one) of app: a trifle"));
}

TEST_CASE("a fallback to the timer's rate is explained") {
  Profile profile = profile_from_folded("main 500");
  profile.summary.clock = "timer";
  CHECK(assess_quality(profile).hints.empty());
  profile.summary.frequency_hz = 4000;
  CHECK_THAT(assess_quality(profile).hints.at(0),
             Contains("1000 Hz, not 4000") && Contains("sysctl kernel.perf_event_paranoid=2"));
}

TEST_CASE("an empty profile says why") {
  Profile profile = ProfileBuilder().build();
  CHECK_THAT(assess_quality(profile).warnings.at(0), Contains("no process loaded libprof.so"));
  profile.processes.emplace_back();
  CHECK_THAT(assess_quality(profile).warnings.at(0), Contains("--wall"));
  profile.summary.unprofiled = {{"/bin/a", "static"}};
  CHECK_THAT(assess_quality(profile).warnings.at(0), Contains("could not be profiled"));
}

}  // namespace prof
