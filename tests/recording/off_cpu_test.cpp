// The accounting of time off the CPU, fed by simulated threads whose true shares are known.
#include <catch2/catch.hpp>
#include <map>
#include <random>

#include "collector/recording/waiting/off_cpu_accounting.h"
#include "collector/recording/waiting/poll_schedule.h"

namespace prof {

using namespace capture;
using namespace recording;

namespace {

constexpr int64_t kUs = 1000;
constexpr int64_t kMs = 1000 * kUs;
constexpr int64_t kTickNs = 4 * kMs;

// A thread that waits at place 1 for 30% of a cycle and at place 2 for 40%, then is runnable for 10% and runs
// for 20%. As in the kernel, its counts change only when it gets a CPU, at a tick, and when it blocks.
struct CyclingThread {
  int64_t cycle_ns;

  std::optional<WaitPlace> place(int64_t now) const {
    const int64_t tenth = now % cycle_ns * 10 / cycle_ns;
    return tenth < 7 ? std::optional(WaitPlace{.stack = tenth < 3 ? 1U : 2U}) : std::nullopt;
  }
  SchedulerCounts counts(int64_t now) const {
    const int64_t cycles = now / cycle_ns;
    const int64_t running_for = now % cycle_ns - cycle_ns * 8 / 10;
    const int64_t turns = cycles + (running_for >= 0 ? 1 : 0);
    return {cycles * cycle_ns / 5 + std::max<int64_t>(running_for - now % kTickNs, 0), turns * cycle_ns / 10,
            turns + 1};
  }
};

TEST_CASE("waits are split truly, however polls and cycles compare") {
  const CyclingThread thread{GENERATE(200 * kUs, 10 * kMs, 100 * kMs, 20'000 * kMs)};
  const int64_t longest_gap_ns = GENERATE(2 * kMs, 30 * kMs);
  constexpr int64_t kEndNs = 200'000 * kMs;
  std::map<StackId, double> shares;
  OffCpuAccounting accounting(0, 0, kTickNs, [&](const WaitPlace& place, int64_t, int64_t length_ns) {
    shares[place.stack] += static_cast<double>(length_ns) / kEndNs;
  });
  std::mt19937_64 random(2);
  int64_t runnable_ns = 0;
  for (int64_t now = 0; now < kEndNs;
       now += std::uniform_int_distribution<int64_t>(kMs, longest_gap_ns)(random)) {
    runnable_ns += accounting.observe(now, thread.counts(now), thread.place(now));
  }
  accounting.finish(kEndNs, thread.counts(kEndNs).running_ns);
  CAPTURE(thread.cycle_ns, longest_gap_ns);
  CHECK(shares[1] == Approx(0.3).margin(0.02));
  CHECK(shares[2] == Approx(0.4).margin(0.02));
  CHECK(static_cast<double>(runnable_ns) / kEndNs == Approx(0.1).margin(0.001));
}

TEST_CASE("a sleeper of an hour is polled and written down seldom, and in full") {
  constexpr int64_t kHourNs = 3'600'000 * kMs;
  const PollSchedule schedule{.period_ns = kMs, .threads = 1000};
  int pieces = 0;
  int polls = 0;
  int64_t written_until_ns = 0;
  OffCpuAccounting accounting(0, 0, kTickNs, [&](const WaitPlace&, int64_t end_ns, int64_t length_ns) {
    CHECK(end_ns - length_ns == written_until_ns);
    written_until_ns = end_ns;
    ++pieces;
  });
  for (int64_t now = 0; now < kHourNs; now += schedule.interval_ns(now), ++polls) {
    accounting.observe(now, {.turns = 1}, WaitPlace{.stack = 1});
  }
  accounting.finish(kHourNs, 0);
  CHECK(written_until_ns == kHourNs);
  CHECK(pieces < 200);
  CHECK(polls < 3600 * 6);
}

}  // namespace
}  // namespace prof
