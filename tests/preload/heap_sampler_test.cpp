#include <catch2/catch.hpp>
#include <cmath>

#include "collector/profile/profile.h"
#include "preload/heap/byte_sampler.h"
#include "preload/heap/interval.h"

namespace prof::heap {
namespace {

// As the wrappers do it.
uint32_t allocate(ByteSampler& sampler, uint64_t size, uint32_t asked, uint32_t present) {
  if (ByteSampler::counted_bytes(size) >= sampler.countdown)
    return sampler.choose(size, asked, [&] { return present; });
  sampler.countdown -= ByteSampler::counted_bytes(size);
  return 0;
}

// The seed is fixed, so the margin cannot flake.
TEST_CASE("a block is sampled with the chance that its weight assumes, whatever came before it") {
  constexpr int kRounds = 40'000;
  const auto [asked, present] = GENERATE(table<uint32_t, uint32_t>({{1, 1},
                                                                    {1, 1024},
                                                                    {16, 16},
                                                                    {256, 256},
                                                                    {256, 4096},
                                                                    {4096, 4096},
                                                                    {4096, 65'536},
                                                                    {1 << 30, 1 << 30}}));
  const std::vector<uint64_t> sizes = {0, present / 64, present / 3, present, uint64_t{present} * 4};
  ByteSampler sampler;
  sampler.seed(asked + present);
  std::vector<int> sampled(sizes.size());
  for (int round = 0; round < kRounds; ++round) {
    for (size_t index = 0; index < sizes.size(); ++index)
      sampled[index] += allocate(sampler, sizes[index], asked, present) == present ? 1 : 0;
  }
  for (size_t index = 0; index < sizes.size(); ++index) {
    const double chance = sampling_chance(sizes[index], present);
    CAPTURE(asked, present, sizes[index]);
    CHECK(sampled[index] == Approx(kRounds * chance).margin(4 * std::sqrt(kRounds * chance * (1 - chance))));
  }
}

TEST_CASE("a thread's first allocation has no better chance than the others") {
  int sampled = 0;
  for (uint64_t seed = 0; seed < 10'000; ++seed) {
    ByteSampler sampler;
    sampler.seed(seed);
    sampled += allocate(sampler, 1023, 4096, 4096) != 0 ? 1 : 0;
  }
  CHECK(sampled == Approx(10'000 * sampling_chance(1023, 4096)).margin(170));
}

TEST_CASE("the interval grows only when room runs short, and only so far") {
  CHECK(interval_for_room(1, 0, 1024) == 1);
  CHECK(interval_for_room(1, 767, 1024) == 1);
  CHECK(interval_for_room(1, 768, 1024) == 1024);
  CHECK(interval_for_room(1, 896, 1024) == 4096);
  CHECK(interval_for_room(512 << 10, 768, 1024) == 2 << 20);
  CHECK(interval_for_room(1, 5000, 1024) == kLongestGrownInterval);
  CHECK(interval_for_room(1 << 30, 1024, 1024) == 1 << 30);
}

TEST_CASE("the interval grows while samples take over a twentieth of the time, and comes back") {
  TimeBudget budget;
  int64_t time_ns = 1;
  const auto sample_every = [&](int64_t period_ns) {
    for (int i = 0; i < 10'000; ++i, time_ns += period_ns) budget.spend(time_ns, time_ns + 4000);
    return budget.interval(1000);
  };
  CHECK(sample_every(100'000) == 1000);
  CHECK(sample_every(5000) == 16'000);
  CHECK(sample_every(200'000) == 1000);
}

}  // namespace
}  // namespace prof::heap
