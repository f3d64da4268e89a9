#pragma once

#include <algorithm>
#include <cstdint>

#include "collector/base/clock.h"

namespace prof::capture {

struct DrainActivity {
  uint64_t samples = 0;
  uint64_t events = 0;
  bool unsettled = false;  // something was seen that the next drain will complete
  bool drifting = false;   // see BoundedReader::is_drifting
};

// When to drain next. Waking up is most of what a drain costs, so drains are frequent only after events.
class DrainPace {
 public:
  explicit DrainPace(int64_t period_ns)
      : steady_ns_(std::clamp(kSamplesPerDrain * period_ns, kBriskNs, kSteadyNs)) {}

  void note_drain(int64_t now_ns, const DrainActivity& activity) {
    if (activity.events != 0 || activity.unsettled) brisk_until_ns_ = now_ns + kBriskSpellNs;
    interval_ns_ = activity.samples != 0 ? steady_ns_ : std::min(2 * interval_ns_, kSteadyNs);
    if (now_ns < brisk_until_ns_) interval_ns_ = kBriskNs;
    // A drain that follows at once has little to read, so it is likely to leave the rings empty.
    follow_ups_ = activity.drifting && follow_ups_ < kMostFollowUps ? follow_ups_ + 1 : 0;
  }
  int64_t interval_ns() const { return follow_ups_ != 0 ? 0 : interval_ns_; }

  // Whether a connection may end the wait. Waking us costs the process that connects, so when many do, they
  // wait for the next drain.
  bool wakes_for_connections(int64_t now_ns) const { return now_ns >= connections_paid_ns_; }
  void note_connection_wake(int64_t now_ns) {
    connections_paid_ns_ =
        std::max(connections_paid_ns_, now_ns - kSecondNs) + kSecondNs / kConnectionWakesPerSecond;
  }
  // An interpreter has no frames until a drain has seen it, and one that starts is seldom the last.
  void note_interpreter() { connections_paid_ns_ = 0; }

 private:
  // After an event. A new process has to be read in /proc before it ends, and given its task clock.
  static constexpr int64_t kBriskNs = 10 * kMillisecondNs;
  static constexpr int64_t kBriskSpellNs = 100 * kMillisecondNs;
  // A ring keeps as many pages resident as it fills between two drains.
  static constexpr int64_t kSamplesPerDrain = 48;
  static constexpr int64_t kSteadyNs = 40 * kMillisecondNs;
  static constexpr int64_t kConnectionWakesPerSecond = 8;
  static constexpr int kMostFollowUps = 2;

  int64_t steady_ns_;
  int64_t interval_ns_ = kBriskNs;
  int64_t brisk_until_ns_ = 0;
  int64_t connections_paid_ns_ = 0;
  int follow_ups_ = 0;
};

}  // namespace prof::capture
