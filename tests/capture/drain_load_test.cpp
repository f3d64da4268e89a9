#include "collector/capture/drain_load.h"

#include <algorithm>
#include <catch2/catch.hpp>
#include <cmath>
#include <utility>

#include "collector/base/clock.h"

namespace prof::test {
namespace {

// A ring and its collector in made-up time, in seconds.
struct DrainModel {
  // `load` is the share of one thread's time that the samples need.
  void run(double seconds, double load) {
    for (const double end = now + seconds; now < end;) drain(load);
  }
  void pass(double seconds) {
    now += seconds;
    fill += seconds / seconds_to_fill / std::exp2(policy.shedding());
    overflowed = overflowed || fill > 1;
    fill = std::min(fill, 1.0);
  }
  void drain(double load, double stall_in_round = 0) {
    const double due = last_drain + 0.01;
    pass(std::max(0.0, due - now));
    last_drain = now;
    for (double marked = fill; marked > 0;) {
      policy.note_round({ns(now - due), fill});
      most_threads = std::max(most_threads, policy.threads());
      most_shedding = std::max(most_shedding, policy.shedding());
      const double turn = std::min(marked, 1.0 / 32);
      marked -= turn;
      fill -= turn;
      pass(turn * seconds_to_fill * load / static_cast<double>(policy.threads()));
      pass(std::exchange(stall_in_round, 0));
    }
    policy.note_drain(ns(now), ns(now - last_drain));
  }
  static int64_t ns(double seconds) { return std::llround(seconds * kSecondNs); }

  double seconds_to_fill;
  capture::DrainLoad policy{1, 4};
  double now = 1;
  double last_drain = 1;
  double fill = 0;
  bool overflowed = false;
  size_t most_threads = 0;
  uint32_t most_shedding = 0;
};

TEST_CASE("a load that one thread can bear gets one thread and every sample") {
  DrainModel model{GENERATE(0.03, 0.4, 20.0)};
  model.run(30, 0.6);
  CHECK(model.most_threads == 1);
  CHECK(model.most_shedding == 0);
}

TEST_CASE("a stall of any length, now and then, sheds nothing") {
  DrainModel model{GENERATE(0.1, 0.4, 20.0)};
  const double load = GENERATE(0.02, 0.6);
  const bool within_round = GENERATE(false, true);
  for (const double stall : {0.05, 0.3, 2.0, 15.0, 100.0, 0.3}) {
    model.run(40, load);
    within_round ? model.drain(load, stall) : model.pass(stall);
  }
  model.run(40, load);
  CHECK(model.most_shedding == 0);
  CHECK(model.policy.threads() <= (load < 0.3 ? 1 : 3));
}

TEST_CASE("more threads come before any shedding, and go again") {
  DrainModel model{GENERATE(1.0, 20.0)};
  model.run(20, GENERATE(1.1, 2.5));
  CHECK(model.policy.threads() > 1);
  CHECK(model.most_threads <= 4);
  CHECK(model.most_shedding == 0);
  CHECK_FALSE(model.overflowed);
  model.run(5, 0.1);
  CHECK(model.policy.threads() == 1);
}

TEST_CASE("overload sheds samples before the ring is full, no more than needed, and only while it lasts") {
  const size_t threads = GENERATE(1, 4);
  DrainModel model{GENERATE(0.4, 20.0), capture::DrainLoad(1, threads)};
  const double excess = GENERATE(1.2, 2.0, 4.0);
  model.run(200, excess * static_cast<double>(threads));
  CHECK_FALSE(model.overflowed);
  CHECK(model.most_shedding > 0);
  CHECK(std::exp2(model.policy.shedding()) <= 8 * excess);
  model.run(60, 0.1);
  CHECK(model.policy.shedding() == 0);
  CHECK(model.policy.threads() == 1);
}

TEST_CASE("a ring that an overload has filled at once does not stay full") {
  DrainModel model{0.4, capture::DrainLoad(1, 1)};
  model.pass(1);
  model.run(20, 50);
  model.overflowed = false;
  model.run(60, 50);
  CHECK_FALSE(model.overflowed);
}

TEST_CASE("a collector that is starved again and again sheds until the ring lasts between its turns") {
  DrainModel model{0.4};
  const double gap = GENERATE(0.3, 3.0);
  for (int turn = 0; turn < 100; ++turn) {
    if (turn == 3) model.overflowed = false;
    model.pass(gap);
    model.drain(0.01);
  }
  CHECK_FALSE(model.overflowed);
}

}  // namespace
}  // namespace prof::test
