// The weigher, fed by simulated threads whose true shares are known.
#include <catch2/catch.hpp>

#include <random>
#include <vector>

#include "collector/capture/clocks/sample_weigher.h"
#include "preload/handler/copy_budget.h"
#include "preload/shared/records.h"

namespace prof {

using namespace capture;

namespace {

constexpr int64_t kUs = 1000;
constexpr int64_t kMs = 1000 * kUs;
constexpr SamplingRate kRate{.period_ns = 1003 * kUs, .tick_ns = 4 * kMs};

struct Phase {
  int64_t mean_ns;
  bool in_kernel;
};

// Each phase's share of the weight, after 100 s of a loop over them in which lengths vary by half.
std::vector<double> weighed_shares(const std::vector<Phase>& phases, bool task_clock) {
  std::mt19937_64 random(1);
  SampleWeigher weigher(kRate);
  std::vector<double> shares(phases.size());
  int64_t now = 0;
  int64_t previous = 0;
  int64_t next_tick = kRate.tick_ns;
  int64_t next_period = kRate.period_ns;
  const auto sample = [&](size_t phase, int64_t time, uint32_t flags) {
    shares[phase] += static_cast<double>(weigher.weigh(time, previous, flags, time).ns);
    previous = time;
  };
  for (size_t i = 0; now < 100'000 * kMs; i = (i + 1) % phases.size()) {
    const Phase& phase = phases[i];
    now += std::uniform_int_distribution<int64_t>(phase.mean_ns / 2, phase.mean_ns * 3 / 2)(random);
    if (phase.in_kernel && next_tick < now) sample(i, now, shared::kInKernel);
    for (; next_tick < now; next_tick += kRate.tick_ns) {
      if (!phase.in_kernel && !task_clock) sample(i, next_tick, 0);
    }
    for (; next_period < now; next_period += kRate.period_ns) {
      if (!phase.in_kernel && task_clock) sample(i, next_period, shared::kFromTaskClock);
    }
  }
  for (double& share : shares) share /= static_cast<double>(now);
  return shares;
}

TEST_CASE("weights give user and kernel phases their true shares") {
  const auto phases =
      GENERATE(std::vector<Phase>{{300 * kUs, false}, {300 * kUs, true}},
               std::vector<Phase>{{20 * kUs, false}, {180 * kUs, true}},
               std::vector<Phase>{{30 * kMs, false}, {200 * kMs, true}},
               std::vector<Phase>{{9 * kMs, false}, {100 * kUs, true}},
               std::vector<Phase>{{5 * kMs, false}, {1 * kMs, true}, {2 * kMs, false}, {12 * kMs, true}});
  const bool task_clock = GENERATE(false, true);
  const std::vector<double> shares = weighed_shares(phases, task_clock);
  double cycle_ns = 0;
  for (const Phase& phase : phases) cycle_ns += static_cast<double>(phase.mean_ns);
  for (size_t i = 0; i < phases.size(); ++i) {
    CAPTURE(task_clock, i, phases[i].mean_ns);
    CHECK(shares[i] == Approx(static_cast<double>(phases[i].mean_ns) / cycle_ns).margin(0.02));
  }
}

TEST_CASE("a thread that a tick meets weighs its true time") {
  const int64_t life_ns = GENERATE(500 * kUs, 3 * kMs, 5 * kMs, 13 * kMs);
  const int64_t first_tick_ns = GENERATE(10 * kUs, 400 * kUs);
  SampleWeigher weigher(kRate);
  int64_t total_ns = 0;
  int64_t previous = 0;
  for (int64_t tick = first_tick_ns; tick <= life_ns; tick += kRate.tick_ns) {
    total_ns += weigher.weigh(tick, previous, 0).ns;
    previous = tick;
  }
  CHECK(total_ns + weigher.finish(life_ns) == life_ns);
  CHECK(weigher.was_hit_once() == (life_ns < kRate.tick_ns));
}

TEST_CASE("weight that was paid ahead is taken back") {
  SampleWeigher weigher(kRate);
  int64_t total_ns = weigher.weigh(kMs, 0, shared::kFromTaskClock).ns;
  total_ns += weigher.weigh(1100 * kUs, kMs, shared::kInKernel).ns;
  CHECK(weigher.paid_ahead_ns() == total_ns - 1100 * kUs);
  CHECK(total_ns + weigher.finish(1100 * kUs) == 1100 * kUs);
}

TEST_CASE("copying keeps within its budget at any cost and rate") {
  const int64_t cost_ns = GENERATE(2 * kUs, 40 * kUs, 3 * kMs);
  const int64_t period_ns = GENERATE(100 * kUs, kMs, 4 * kMs);
  constexpr int64_t kLengthNs = 20'000 * kMs;
  CopyBudget budget;
  int64_t samples = 0;
  for (int64_t now = 0; now < kLengthNs; now += period_ns) {
    if (!budget.admits(period_ns)) continue;
    budget.spend(cost_ns);
    ++samples;
  }
  CAPTURE(cost_ns, period_ns);
  CHECK(samples * cost_ns <= kLengthNs / 20);
  CHECK(samples >= std::min(kLengthNs / period_ns, kLengthNs / 25 / cost_ns));
}

TEST_CASE("paused and lost time weighs nothing") {
  SampleWeigher weigher(kRate);
  CHECK(weigher.weigh(4 * kMs, 0, 0).ns == 4 * kMs);
  CHECK(weigher.weigh(8 * kMs, 4 * kMs, shared::kBlocksOnly).ns == 0);
  CHECK(weigher.weigh(100 * kMs, 96 * kMs, 0).ns == 4 * kMs);
  CHECK(weigher.weigh(104 * kMs, 100 * kMs, shared::kPaused).ns == 0);
  CHECK(weigher.finish(107 * kMs) == 0);
}

TEST_CASE("a sample without a believable clock has its nominal weight") {
  SampleWeigher weigher(kRate);
  CHECK(weigher.weigh(0, 0, 0).ns == kRate.tick_ns);
  CHECK(weigher.weigh(0, 0, shared::kFromTaskClock).ns == kRate.period_ns);
  CHECK(weigher.weigh(INT64_MAX, INT64_MIN, shared::kInKernel).ns == kRate.tick_ns);
  CHECK(weigher.weigh(INT64_MAX, 1, 0).ns == kRate.tick_ns);
  CHECK(weigher.finish(INT64_MIN) == 0);
}

TEST_CASE("skipped periods that no kernel sample claims do not pile up on the last sample") {
  const auto [skip_every, most_ns] = GENERATE(std::pair{10, 30 * kMs}, std::pair{200, 2 * kMs});
  SampleWeigher weigher(kRate);
  int64_t now = 0;
  int64_t total_ns = 0;
  for (int i = 0; i < 10'000; ++i) {
    const int64_t gap = kRate.period_ns * (i % skip_every == 0 ? 2 : 1);
    total_ns += weigher.weigh(now + gap, now, shared::kFromTaskClock).ns;
    now += gap;
  }
  CHECK(weigher.finish(now) < most_ns);
  CHECK(total_ns + weigher.finish(now) == now);
}

}  // namespace
}  // namespace prof
