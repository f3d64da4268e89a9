#include "preload/shared/shedding.h"

#include <catch2/catch.hpp>
#include <thread>

#include "collector/base/proc.h"
#include "tests/capture/mock_program.h"
#include "tests/recording/live_session.h"

namespace prof::test {
namespace {

bool warns_of_lower_rate(const Profile& profile) {
  return std::ranges::any_of(profile.summary.warnings, [](const std::string& line) {
    return line.find("lowered the rate") != std::string::npos && line.find("-F") != std::string::npos;
  });
}

int64_t total_weight(const std::vector<Sample>& samples) {
  int64_t total = 0;
  for (const Sample& sample : samples) total += sample.value;
  return total;
}

TEST_CASE("shedding keeps the total, and the shares of a loop that is in step with it") {
  const uint32_t shedding = GENERATE(1, 3, 5);
  const bool has_clock = GENERATE(true, false);
  constexpr uint32_t kSamples = 200'000;
  RowQueue rows;
  recording::HeldSamples held;
  for (uint32_t count = 0; count < kSamples; ++count) {
    // Stack 0 takes a quarter of the samples, stack 1 the rest but one, and a system call four times as long.
    const StackId stack = count % 16 == 15 ? 2 : count % 16 < 4 ? 0 : 1;
    const Sample sample{count * kMillisecondNs, stack == 2 ? 4000 : 1000, 0, stack};
    if (shared::is_shed(shedding, count, has_clock ? sample.time_ns : 0)) {
      held.add_thinned(stack == 2 ? 1 : 0, sample.time_ns, sample.value);
    } else {
      held.add(stack == 2 ? 1 : 0, sample);
      held.write_settled(rows, 0);
    }
  }
  held.write_all(rows, 0);
  const std::vector<Sample> samples = rows.take().samples;
  CHECK(samples.size() == Approx(kSamples >> shedding).epsilon(0.05));
  constexpr int64_t kPart = int64_t{kSamples} / 16 * 1000;
  REQUIRE(total_weight(samples) == 19 * kPart);
  std::array<int64_t, 3> by_stack{};
  for (const Sample& sample : samples) by_stack.at(sample.stack) += sample.value;
  CHECK(by_stack[0] == Approx(4 * kPart).epsilon(0.08));
  CHECK(by_stack[2] == 4 * kPart);
}

TEST_CASE("a ring that fills once sheds nothing, and one that keeps filling lowers the rate and says so") {
  const TempFolder folder;
  recording::Destination destination(folder / "out.prof");
  capture::Listener listener;
  MockProgram program(listener.session());
  recording::Session session(std::move(listener), {.task_clock = false}, destination, {getpid(), "app"});
  MockThread thread = program.start("app");
  MockThread brief = program.start_thread();
  program.say_hello();
  const auto stall = [&] {
    for (size_t i = 0; i < MockProgram::kGeometry.sample_ring_bytes / sizeof(shared::SampleRecord); ++i)
      thread.sample(monotonic_now_ns());
    std::this_thread::sleep_for(std::chrono::milliseconds(60));  // past when any drain is due
    session.drain();
  };
  stall();
  CHECK(program.header().shedding == 0);
  stall();
  CHECK(program.header().shedding != 0);

  for (MockThread* each : {&thread, &brief}) {
    const shared::SampleRecord shed{.time_ns = monotonic_now_ns(),
                                    .cpu_ns = each->cpu_ns + kMillisecondNs,
                                    .previous_cpu_ns = each->cpu_ns,
                                    .flags = shared::kThinned | shared::kShed};
    each->cpu_ns = shed.cpu_ns;
    MockThread::write(each->samples, shared::RecordType::sample, bytes_of(shed));
    each->end();
  }
  REQUIRE_FALSE(session.finish([] { return false; }));
  const Profile profile = read_profile(folder / "out.prof");
  CHECK(profile.summary.counters.at(recording::kShedCounter) == 2);
  CHECK(warns_of_lower_rate(profile));
  // Also that of the thread which has no other sample.
  CHECK(total_weight(profile.samples) == thread.cpu_ns + brief.cpu_ns);
}

TEST_CASE("a thread with nothing unread sheds no sample, whatever the others must") {
  LiveSession live({.task_clock = false},
                   {.arguments = {workload_path("changing_stacks"), "1", "1", "100000"}});
  const capture::Capture& capture = live.session().capture();
  REQUIRE(eventually([&] { return live.session().drain(), !capture.threads().empty(); }));
  capture.threads()[0]->process.region->region().ask_to_shed(shared::kMostShedding);
  const int64_t until_ns = process_cpu_time_ns(live.program().pid()) + 100 * kMillisecondNs;
  REQUIRE(eventually([&] { return process_cpu_time_ns(live.program().pid()) >= until_ns; }));
  const Profile profile = live.finish();
  CHECK(profile.samples.size() > 2);
  CHECK_FALSE(profile.summary.counters.contains(recording::kShedCounter));
}

TEST_CASE("a program whose collector comes too seldom takes fewer samples, and its time still adds up") {
  LiveSession live({.task_clock = false},
                   {.arguments = {workload_path("changing_stacks"), "1000", "100", "100000"}});
  const pid_t pid = live.program().pid();
  for (int turn = 0; turn < 6; ++turn) {
    const int64_t until_ns = process_cpu_time_ns(pid) + 250 * kMillisecondNs;
    REQUIRE(eventually([&] { return process_cpu_time_ns(pid) >= until_ns; }));
    live.session().drain();
  }
  const Profile profile = live.finish();
  CHECK(profile.summary.counters.contains(recording::kShedCounter));
  CHECK(warns_of_lower_rate(profile));
  int64_t known_ns = total_weight(profile.samples);
  for (const Unsampled& gap : profile.summary.unsampled) known_ns += gap.cpu_ns;
  CHECK(known_ns > 1250 * kMillisecondNs);
  CHECK(total_weight(profile.samples) <= profile.summary.cpu_ns + 10 * kMillisecondNs);
}

}  // namespace
}  // namespace prof::test
