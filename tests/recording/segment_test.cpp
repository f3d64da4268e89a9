#include <catch2/catch.hpp>

#include "collector/profile/file/assembler.h"
#include "collector/recording/output/history.h"
#include "collector/recording/output/segment.h"

namespace prof::test {

using namespace recording;

namespace {

constexpr int64_t kTickNs = 1'000'000;
constexpr ProcessId kProcess = 70;
constexpr ThreadId kThread = 4'000'000'000;
constexpr ModuleId kModule = 900;

// A sample of 1 ms in each ms of the range, all in stack 0.
Batch activity(Generation generation, int64_t start, int64_t from, int64_t to) {
  Batch batch{generation, {}, Totals{{.cpu_ns = (to - start) * kTickNs}}, to * kTickNs};
  batch.rows.processes = {{kProcess, {.pid = 7, .end_ns = to * kTickNs}}};
  batch.rows.threads = {{kThread, {.process = kProcess, .tid = 7, .end_ns = to * kTickNs}}};
  if (from == start) batch.rows.stacks = {{kNone, 0}};
  for (int64_t time = from; time < to; ++time)
    batch.rows.samples.push_back({time * kTickNs + kTickNs / 2, kTickNs, kThread, 0});
  return batch;
}

Batch names(Generation generation, const std::string& function) {
  Batch batch{generation};
  batch.rows.modules = {{kModule, {.path = "/app"}}};
  batch.rows.functions = {{0, {.name = function, .module = kModule}}};
  batch.rows.locations = {{0, {.module = kModule, .frames = {{0}}}}};
  return batch;
}

Profile profile_of(Segment& segment) {
  MemoryBudget budget(size_t{1} << 20);
  ProfileAssembler assembler(budget, KeptSamples::all);
  assembler.add(segment.take());
  return assembler.finish();
}

std::map<std::string, int64_t> ticks_by_function(const Profile& profile) {
  std::map<std::string, int64_t> ticks;
  for (const Sample& sample : profile.samples) {
    const Location& location = profile.locations[profile.stacks[sample.stack].location];
    ticks[profile.functions[location.frames[0].function].name] += sample.value / kTickNs;
  }
  return ticks;
}

TEST_CASE("a segment keeps generations apart, however late their names come") {
  Segment segment({.time_ns = 100 * kTickNs, .unix_ns = 5});
  segment.add(activity(3, 100, 100, 110));
  segment.add(activity(4, 110, 110, 130));
  segment.add(activity(5, 130, 130, 160));
  for (const auto& [generation, name] : {std::pair(3, "a"), {4, "b"}, {5, "c"}}) {
    segment.add(names(generation, name));
    segment.end_generation(generation, {"a warning"});
  }
  const Profile profile = profile_of(segment);
  CHECK(ticks_by_function(profile) == std::map<std::string, int64_t>{{"a", 10}, {"b", 20}, {"c", 30}});
  CHECK(profile.threads == std::vector<Thread>{{.process = 0, .tid = 7, .end_ns = 60 * kTickNs}});
  CHECK(profile.processes.size() == 1);
  CHECK(profile.modules.size() == 1);
  CHECK(profile.summary.cpu_ns == 60 * kTickNs);
  CHECK(profile.summary.duration_ns == 60 * kTickNs);
  CHECK(profile.summary.warnings == std::vector<std::string>{"a warning"});
}

// Generations of 100 ms, each in two batches, and named for their numbers.
History history_of(int64_t generations, History::Limits limits) {
  History history(limits);
  for (int64_t generation = 0; generation < generations; ++generation) {
    const int64_t start = generation * 100;
    history.begin_generation(generation, start * kTickNs);
    history.add(activity(generation, start, start, start + 50));
    history.add(activity(generation, start, start + 50, start + 100));
    history.add(names(generation, std::to_string(generation)));
  }
  return history;
}

TEST_CASE("the history gives the samples and the CPU time since any moment") {
  const int64_t from = GENERATE(101, 130, 150, 170, 199);
  Segment segment({.time_ns = from * kTickNs});
  history_of(3, {}).replay(from * kTickNs, [&](const Batch& batch) { segment.add(batch); });
  const Profile profile = profile_of(segment);
  CHECK(ticks_by_function(profile) == std::map<std::string, int64_t>{{"1", 200 - from}, {"2", 100}});
  CHECK(profile.summary.cpu_ns == (300 - from) * kTickNs);
  CHECK(profile.threads.size() == 1);
}

TEST_CASE("the history drops whole generations, by age and by size") {
  CHECK(history_of(10, {}).start_ns() == 0);
  CHECK(history_of(10, {.span_ns = 250 * kTickNs}).start_ns() == 700 * kTickNs);
  CHECK(history_of(10, {.bytes = 1}).start_ns() == 900 * kTickNs);
}

}  // namespace
}  // namespace prof::test
